package workspace

import (
	"context"
	"errors"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/links"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

func (p *pass) deletionSteps() []reconcile.Step {
	return []reconcile.Step{
		{Name: "modules", Run: p.awaitModules},
		{Name: "consumers", Run: p.awaitConsumers},
		{Name: "runs", Run: p.refreshOwnRuns},
		{Name: "deleting the workspace", Run: p.delete},
	}
}

// awaitModules keeps the workspace for a Module that runs in it, in this cluster or in another.
func (p *pass) awaitModules(ctx context.Context) error {
	id := p.status.WorkspaceID
	if id == "" {
		return nil
	}
	modules, err := links.Users(ctx, p.Pass, id)
	if err != nil {
		return err
	}
	if len(modules) > 0 {
		m := modules[0]
		if !m.DeletionTimestamp.IsZero() {
			return reconcile.Wait(reconcile.ReasonDependency, "Waiting for Module %s/%s, which runs in this workspace, to go first",
				m.Namespace, m.Name)
		}
		return reconcile.Stall(reconcile.ReasonInUse, "Module %s/%s still runs in this workspace", m.Namespace, m.Name)
	}
	holder, err := p.HolderOf(ctx, id, loamapi.RoleModule)
	if holder == nil {
		return err
	}
	if holder.Left && holder.Heir != "" {
		// The heir is only a moment from saying so itself.
		p.Poll()
		return reconcile.Stall(reconcile.ReasonInUse, "%s has handed this workspace over to another Module", p.Describe(ctx, "Module", *holder))
	}
	if gone, err := p.Gone(ctx, links.ModuleKind, *holder); gone || err != nil {
		return err
	}
	p.Poll()
	return reconcile.Stall(reconcile.ReasonInUse, "%s still runs in this workspace", p.Describe(ctx, "Module", *holder))
}

// awaitConsumers does not hold up a soft deletion, which destroys nothing.
func (p *pass) awaitConsumers(ctx context.Context) error {
	if p.spec.DeletionPolicy == v1alpha2.DeletionSoft {
		return nil
	}
	return links.AwaitConsumers(ctx, p.Pass)
}

func (p *pass) delete(ctx context.Context) (err error) {
	if p.remote, err = p.identity().Existing(ctx, p.Pass); p.remote == nil {
		return err
	}
	if p.spec.DeletionPolicy == v1alpha2.DeletionForce {
		return p.TFE.Workspaces.DeleteByID(ctx, p.remote.ID)
	}
	defer func() {
		if own := p.status.OwnRun; own != nil && own.Type == v1alpha2.RunDestroy {
			p.showOwnRun()
		}
	}()
	if err := p.driver().Settle(ctx, &p.status.OwnRun); err != nil {
		return err
	}
	current := p.remote.CurrentRun
	if current != nil && (p.status.OwnRun == nil || p.status.OwnRun.ID != current.ID) {
		if err := p.driver().Track(ctx, current, &p.status.Run); err != nil {
			return err
		}
	}

	// The server alone knows for sure whether the state holds anything, and a safe delete asks it.
	if !runs.Active(p.status.OwnRun) {
		if err := p.deleteIfEmpty(ctx); !errors.Is(err, tfe.ErrWorkspaceNotSafeToDelete) {
			return err
		}
	}
	if p.spec.DeletionPolicy == v1alpha2.DeletionDestroy {
		if err := p.destroy(ctx); err != nil {
			return err
		}
		if err = p.TFE.Workspaces.SafeDeleteByID(ctx, p.remote.ID); !errors.Is(err, tfe.ErrWorkspaceNotSafeToDelete) {
			return err
		}
	}
	return reconcile.Stall(reconcile.ReasonNotEmpty, "Workspace %s still manages resources, and deletionPolicy %s deletes only an empty one",
		p.remote.ID, p.spec.DeletionPolicy)
}

func (p *pass) deleteIfEmpty(ctx context.Context) error {
	err := p.TFE.Workspaces.SafeDeleteByID(ctx, p.remote.ID)
	switch {
	case errors.Is(err, tfe.ErrWorkspaceStillProcessing):
		p.Soon()
		return reconcile.Wait(reconcile.ReasonDeleting, "Waiting for the server to read the workspace's latest state")
	case errors.Is(err, tfe.ErrWorkspaceLockedCannotDelete):
		return p.awaitLock()
	}
	return err
}

func (p *pass) awaitLock() error {
	p.Poll()
	if runs.Active(p.status.Run) {
		return runs.Verdict(p.status.Run, "")
	}
	return reconcile.Wait(reconcile.ReasonDeleting, "Waiting for workspace %s to be unlocked", p.remote.ID)
}

func (p *pass) destroy(ctx context.Context) error {
	return p.driver().Destroy(ctx, runs.Destruction{
		Run: &p.status.OwnRun, Current: p.remote.CurrentRun, Retry: p.spec.Retry, Again: "change anything in the spec",
		// A destroy run often fails on a variable, such as a credential that has expired.
		Reconfigure: func(ctx context.Context) (string, error) {
			p.audit = p.BeginAudit()
			p.audit.Due = true
			return "", p.syncParts(ctx)
		},
	})
}
