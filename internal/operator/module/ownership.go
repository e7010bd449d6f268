package module

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/links"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// A Module owns the code and the state of its workspace. The settings are a Workspace's.
var ownership = &reconcile.Ownership[*v1alpha2.Module]{
	ID: func(m *v1alpha2.Module) *string { return &m.Status.WorkspaceID },
	Names: func(m *v1alpha2.Module) []string {
		return []string{cmp.Or(m.Spec.Workspace.Name, m.Spec.Workspace.ID)}
	},
	Shape: func(m *v1alpha2.Module) []string {
		return []string{"module." + m.Spec.Name, repository(m.Spec.Module.Source)}
	},
	Trace:      lastToApply,
	AwaitUsers: links.AwaitConsumers,
	Withdraw: func(ctx context.Context, p *reconcile.Pass, m *v1alpha2.Module) error {
		return newPass(p, m).Driver().Abandon(ctx, m.Status.Run)
	},
}

// repository returns a source without its ref, and without the credentials that it may hold.
func repository(source string) string {
	source, _, _ = strings.Cut(source, "?")
	return source[strings.LastIndex(source, "@")+1:]
}

// lastToApply returns the Module whose resources are in a workspace's state, as far as its runs tell.
func lastToApply(ctx context.Context, p *reconcile.Pass, m *v1alpha2.Module, id string) (*reconcile.Owner, error) {
	recent, err := tfeclient.OrNone(p.TFE.RecentRuns(ctx, id, ""))
	if err != nil {
		return nil, err
	}
	users, err := links.Users(ctx, p, id)
	if err != nil {
		return nil, err
	}
	for _, run := range recent {
		if run.PlanOnly || !slices.Contains([]tfe.RunStatus{tfe.RunApplying, tfe.RunApplied, tfe.RunPlannedAndFinished}, run.Status) {
			continue
		}
		if run.IsDestroy && len(run.TargetAddrs) == 0 {
			return nil, nil
		}
		namespace, name, named := runs.StartingModule(run)
		for _, user := range append([]v1alpha2.Module{*m}, users...) {
			// The HCP Terraform Operator's messages name nobody.
			followed := !named && user.Status.Run != nil && user.Status.Run.ID == run.ID
			if followed || (user.Namespace == namespace && user.Name == name) {
				return new(reconcile.OwnerOf(&user)), nil
			}
		}
		if named {
			return &reconcile.Owner{Namespace: namespace, Name: name, Since: run.CreatedAt.Unix()}, nil
		}
	}
	return nil, nil
}

// claim makes the Module the owner of a workspace. If that has no owner, and nothing speaks against it, it returns ifVacant.
func (p *pass) claim(ctx context.Context, w *tfe.Workspace, ifVacant error) error {
	adopts := false
	if managed := p.Spec.ManagedWorkspace; managed != nil {
		adopts = managed.AdoptionPolicy == v1alpha2.AdoptSafe || managed.AdoptionPolicy == v1alpha2.AdoptForce
	}
	admit := func(_ context.Context, former *reconcile.Former) error {
		if former == nil || w.CurrentStateVersion == nil || adopts {
			return ifVacant
		}
		return reconcile.Stall(reconcile.ReasonNameTaken,
			"Workspace %q (%s) holds what %s has left, which this Module could destroy. Name another, or to take it over, "+
				"set the annotation %s=%s",
			w.Name, w.ID, former.Name, v1alpha2.AnnotationTakeOver, former.Ticket)
	}
	return p.Claim(ctx, reconcile.Claim{Noun: "workspace", Name: w.Name, ID: w.ID, Admit: admit})
}

// errUnclaimed leaves a workspace that nobody owns to the adoption policy of the Workspace object.
var errUnclaimed = errors.New("the workspace has no owner")

// checkManagedName comes before the Workspace object is written, which could change the variables under another Module.
// If the Module owns the workspace while another Module's Workspace object still does too, it returns what takes over from that.
func (p *pass) checkManagedName(ctx context.Context) (ticket string, err error) {
	remote, err := tfeclient.OrNone(p.TFE.FindWorkspace(ctx, p.Org, p.Spec.Workspace.Name))
	if remote == nil {
		return "", err
	}
	if err := p.claim(ctx, remote, errUnclaimed); errors.Is(err, errUnclaimed) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	holder, err := p.HolderOf(ctx, remote.ID, links.WorkspaceRole)
	if holder == nil || holder.Shape != reconcile.ShapeOf(links.ManagedShape) {
		return "", err
	}
	return holder.Ticket(), nil
}
