package agentpool

import (
	"context"
	"fmt"
	"slices"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/links"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/operator/tokensecret"
)

// destroy deletes the pool. While it is in use, it keeps its tokens and its agents: a workspace that is deleted
// together with its pool could not even be destroyed without them.
func (r *reconciler) destroy(ctx context.Context) (err error) {
	if r.pool, err = r.remote().Existing(ctx, r.Pass); r.pool == nil || err != nil {
		return err
	}
	users, err := r.tokenKeepers(ctx)
	if err != nil {
		return err
	}
	inUse := links.InUse(r.Pass, "The pool still has the tokens of", users)
	if inUse == nil {
		refusal := r.TFE.AgentPools.Delete(ctx, r.pool.ID)
		if !tfeclient.Invalid(refusal) && !tfeclient.Conflict(refusal) {
			return refusal
		}
		inUse = reconcile.Stall(reconcile.ReasonInUse, "Move the pool's workspaces to another pool, or delete them: %v", refusal)
	}
	r.Soon()
	r.audit = r.BeginAudit()
	for _, serve := range []func(context.Context) error{r.syncTokens, r.syncDeployment, r.syncReplicas} {
		if err := serve(ctx); err != nil {
			return err
		}
	}
	return inUse
}

// tokenKeepers names the AgentTokens of the pool, in this cluster and in others.
func (r *reconciler) tokenKeepers(ctx context.Context) ([]string, error) {
	names, err := tokensecret.OtherKeepers(ctx, r.Pass, r.pool.ID)
	if err != nil {
		return nil, err
	}
	var local v1alpha2.AgentTokenList
	if err := r.Kube.List(ctx, &local); err != nil {
		return nil, fmt.Errorf("looking for the pool's AgentTokens: %w", err)
	}
	for _, token := range local.Items {
		if pool := token.Status.AgentPool; pool != nil && pool.ID == r.pool.ID {
			names = append(names, fmt.Sprintf("AgentToken %s/%s", token.Namespace, token.Name))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}
