package module

import (
	"context"

	"github.com/loam-iac/loam/internal/operator/links"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// Destroy returns nil once the workspace's resources are destroyed.
// Reconfigure returns the configuration version for another attempt, after a change of the spec.
func (c *Call) Destroy(ctx context.Context, reconfigure func(ctx context.Context) (string, error)) error {
	return reconcile.Run(ctx, []reconcile.Step{
		{Name: "consumers", Run: func(ctx context.Context) error { return links.AwaitConsumers(ctx, c.Pass) }},
		{Name: "run", Run: c.RefreshRun},
		{Name: "destroying", Run: func(ctx context.Context) error { return c.destroy(ctx, reconfigure) }},
	})
}

func (c *Call) destroy(ctx context.Context, reconfigure func(ctx context.Context) (string, error)) (err error) {
	c.Workspace, err = c.TFE.ReadWorkspace(ctx, c.Status.WorkspaceID)
	if tfeclient.NotFound(err) {
		if err = c.CheckOrganization(ctx); err == nil {
			c.Warn("WorkspaceGone", "Workspace %s no longer exists, so nothing was destroyed", c.Status.WorkspaceID)
		}
		return err
	}
	if err != nil {
		return err
	}
	if err := c.Driver().Settle(ctx, &c.Status.Run); err != nil {
		return err
	}
	if c.Workspace.CurrentStateVersion == nil && !runs.Active(c.Status.Run) {
		return nil
	}
	return c.Driver().Destroy(ctx, runs.Destruction{
		Run: &c.Status.Run, Current: c.Workspace.CurrentRun, Retry: c.Spec.Retry, Again: runAgain, Reconfigure: reconfigure,
	})
}

func (p *pass) deletionSteps() []reconcile.Step {
	return []reconcile.Step{{Name: "destroying", Run: func(ctx context.Context) error { return p.Destroy(ctx, p.reconfigure) }}}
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
	} else if p.Spec.ManagedWorkspace != nil && w != nil && w.DeletionTimestamp.IsZero() {
		if err := p.syncManagedWorkspace(ctx); err != nil {
			return "", err
		}
		return p.Upload(ctx)
	}
	return p.upload(ctx)
}
