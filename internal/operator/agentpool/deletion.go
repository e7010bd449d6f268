package agentpool

import (
	"context"
	"errors"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/tfeclient"
)

// destroy deletes the pool. While the server refuses, because workspaces use it, the pool is wound down.
func (r *reconciler) destroy(ctx context.Context) (err error) {
	if r.pool, err = r.remote().Existing(ctx, r.Pass); r.pool == nil || err != nil {
		return err
	}
	refusal := r.TFE.AgentPools.Delete(ctx, r.pool.ID)
	if !tfeclient.Invalid(refusal) && !tfeclient.Conflict(refusal) {
		return refusal
	}
	if err := r.windDown(ctx); err != nil {
		return err
	}
	r.Soon()
	return reconcile.Wait(reconcile.ReasonDeleting, "The pool cannot be deleted yet: %v. Move its workspaces to another pool or delete them, or %s", refusal, reconcile.RetainHint)
}

// windDown takes the agents and the tokens away, except for the sake of runs that are under way, and of
// destroy runs: a Workspace that is deleted together with its pool could never go without its own.
func (r *reconciler) windDown(ctx context.Context) error {
	runs, err := r.TFE.ListPoolRuns(ctx, r.Org, r.pool, needsAgent...)
	if err := errors.Join(err, r.readDeployment(ctx)); err != nil {
		return err
	}
	last := facts{partial: !runs.Exact}
	for _, run := range runs.Items {
		if run.IsDestroy || run.Status == tfe.RunPlanning || run.Status == tfe.RunApplying {
			last.demand++
		}
	}
	if last.demand > 0 {
		if err := r.tokens().Sync(ctx, r.Pass, false); err != nil {
			return err
		}
	}
	if r.deployment != nil && r.obj.Spec.AgentDeployment != nil {
		if err := r.scale(ctx, policy{max: r.policy().max}, last); err != nil || *r.deployment.Spec.Replicas > 0 {
			return err
		}
	}
	if last.demand > 0 || last.partial {
		return nil
	}
	return r.tokens().RevokeAll(ctx, r.Pass)
}
