package module

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/operator/variables"
	"github.com/loam-iac/loam/internal/tfeclient"
)

// hasRun is false while the Module has made nothing that it could destroy.
func hasRun(m *v1alpha2.Module) bool {
	s := m.Status
	return s.WorkspaceID != "" && (s.Run != nil || s.PendingRun != nil || s.Output != nil || s.DestroyRunID != "")
}

func (p *pass) deletionSteps() []reconcile.Step {
	return []reconcile.Step{
		{Name: "run", Run: p.refreshRun},
		{Name: "consumers", Run: p.awaitConsumers},
		{Name: "destroying", Run: p.destroy},
	}
}

// awaitConsumers lets Modules that are deleted together be destroyed in the reverse of the order they ran in.
func (p *pass) awaitConsumers(ctx context.Context) error {
	if p.status.DestroyRunID != "" {
		return nil
	}
	var modules v1alpha2.ModuleList
	if err := p.Kube.List(ctx, &modules, client.InNamespace(p.object.Namespace)); err != nil {
		return err
	}
	slices.SortFunc(modules.Items, func(a, b v1alpha2.Module) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, other := range modules.Items {
		if !consumes(&other, p.object.Name) || consumes(p.object, other.Name) {
			continue
		}
		p.Await(variables.ModuleTopic(client.ObjectKeyFromObject(&other)))
		// It may have gone before there was anyone to tell.
		if err := p.Kube.Get(ctx, client.ObjectKeyFromObject(&other), &other); err != nil {
			return err
		}
		if other.Destroys() && p.DeletedAlong(&other) {
			return reconcile.Wait(reconcile.ReasonDependency, "Waiting for Module %q, which uses this one's outputs, to be destroyed first", other.Name)
		}
	}
	return nil
}

func consumes(m *v1alpha2.Module, producer string) bool {
	return slices.ContainsFunc(m.Spec.Variables, func(v v1alpha2.ModuleVariable) bool {
		return v.ValueFrom != nil && v.ValueFrom.ModuleOutputRef != nil && v.ValueFrom.ModuleOutputRef.Name == producer
	})
}

func (p *pass) destroy(ctx context.Context) (err error) {
	p.workspace, err = p.TFE.ReadWorkspace(ctx, p.status.WorkspaceID)
	if tfeclient.NotFound(err) {
		if err = p.CheckOrganization(ctx); err == nil {
			p.Warn("WorkspaceGone", "Workspace %s no longer exists, so nothing was destroyed", p.status.WorkspaceID)
		}
		return err
	}
	if err != nil {
		return err
	}
	if err := p.driver().Settle(ctx, &p.status.Run); err != nil {
		return err
	}
	if p.workspace.CurrentStateVersion == nil && !runs.Active(p.status.Run) {
		return nil
	}
	return p.driver().Destroy(ctx, runs.Destruction{
		Run: &p.status.Run, Current: p.workspace.CurrentRun, Retry: p.spec.Retry, Again: runAgain, Reconfigure: p.reconfigure,
	})
}

// reconfigure lets a person mend the source or an input that a destroy run failed on.
func (p *pass) reconfigure(ctx context.Context) (string, error) {
	err := p.resolveVariables(ctx)
	if reconcile.Unavailable(err) {
		// What the inputs came from was deleted first. The last upload still has their values.
		return "", nil
	}
	if err != nil {
		return "", err
	}
	if w, err := p.managedWorkspace(ctx); err != nil {
		return "", err
	} else if p.spec.ManagedWorkspace != nil && w != nil && w.DeletionTimestamp.IsZero() {
		if err := p.syncManagedWorkspace(ctx); err != nil {
			return "", err
		}
		if err := p.awaitOwner(ctx, p.workspace); err != nil {
			return "", err
		}
	}
	return p.upload(ctx)
}
