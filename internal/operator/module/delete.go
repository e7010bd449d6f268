package module

import (
	"context"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/links"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// hasRun is false while the Module has made nothing that it could destroy.
func hasRun(m *v1alpha2.Module) bool {
	s := m.Status
	return s.WorkspaceID != "" && (s.Run != nil || s.PendingRun != nil || s.Output != nil || s.DestroyRunID != "")
}

func (p *pass) deletionSteps() []reconcile.Step {
	return []reconcile.Step{
		{Name: "consumers", Run: func(ctx context.Context) error { return links.AwaitConsumers(ctx, p.Pass) }},
		{Name: "run", Run: p.refreshRun},
		{Name: "destroying", Run: p.destroy},
	}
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
