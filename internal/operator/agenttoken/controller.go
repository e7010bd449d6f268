// Package agenttoken is the controller of the AgentToken kind.
package agenttoken

import (
	"context"
	"fmt"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/operator/tokensecret"
)

// Annotations of the Secret.
const (
	annotationPoolID   = "app.terraform.io/agent-pool-id"
	annotationPoolName = "app.terraform.io/agent-pool-name"
)

// Setup adds the controller to a manager.
func Setup(env *reconcile.Env, options reconcile.Options) error {
	return reconcile.Register(env, options, reconcile.Kind[*v1alpha2.AgentToken]{
		Steps: func(p *reconcile.Pass, obj *v1alpha2.AgentToken) []reconcile.Step {
			r := &reconciler{p, obj}
			return []reconcile.Step{{Name: "agent pool", Run: r.findPool}, {Name: "tokens", Run: r.syncTokens}}
		},
		Ownership: &reconcile.Ownership[*v1alpha2.AgentToken]{
			// The tokens are those of the Secret, so an object that asks for the same one carries on for this.
			Names: func(obj *v1alpha2.AgentToken) []string {
				return []string{obj.Spec.AgentPool.ID + obj.Spec.AgentPool.Name + "/" + obj.Spec.SecretName}
			},
			Withdraw: func(ctx context.Context, p *reconcile.Pass, obj *v1alpha2.AgentToken) error {
				return (&reconciler{p, obj}).dropClaims(ctx)
			},
		},
		Retains: retains,
		Finalize: func(p *reconcile.Pass, obj *v1alpha2.AgentToken) []reconcile.Step {
			r := &reconciler{p, obj}
			return []reconcile.Step{
				{Name: "tokens", Run: func(ctx context.Context) error { return r.tokens().RevokeAll(ctx, p) }},
				{Name: "tokens", Run: r.dropClaims},
			}
		},
		Release: func(ctx context.Context, p *reconcile.Pass, obj *v1alpha2.AgentToken) error {
			if !retains(obj) && !p.Yielded() {
				return nil
			}
			return tokensecret.Release(ctx, p, obj.Spec.SecretName)
		},
	})
}

func retains(obj *v1alpha2.AgentToken) bool {
	return obj.Spec.DeletionPolicy != v1alpha2.DeletionDestroy || obj.Status.AgentPool == nil
}

type reconciler struct {
	*reconcile.Pass
	obj *v1alpha2.AgentToken
}

func (r *reconciler) findPool(ctx context.Context) error {
	if known := r.obj.Status.AgentPool; known != nil {
		r.Follow(known.ID)
	}
	pool, err := r.TFE.ReadAgentPool(ctx, r.Org, tfeclient.Ref(r.obj.Spec.AgentPool))
	if err != nil {
		return fmt.Errorf("spec.agentPool: %w", err)
	}
	r.Follow(pool.ID)
	if known := r.obj.Status.AgentPool; known != nil && known.ID != pool.ID {
		if err := r.dropClaims(ctx); err != nil {
			return err
		}
	}
	r.obj.Status.AgentPool = &v1alpha2.ObservedAgentPool{ID: pool.ID, Name: pool.Name}
	return nil
}

func (r *reconciler) syncTokens(ctx context.Context) error {
	if err := tokensecret.ClaimNames(ctx, r.Pass, r.obj.Status.AgentPool.ID, tokensecret.Names(r.obj.Spec.AgentTokens)); err != nil {
		return err
	}
	return r.tokens().Sync(ctx, r.Pass, true)
}

func (r *reconciler) dropClaims(ctx context.Context) error {
	if r.obj.Status.AgentPool == nil {
		return nil
	}
	return tokensecret.ClaimNames(ctx, r.Pass, r.obj.Status.AgentPool.ID, nil)
}

func (r *reconciler) tokens() tokensecret.Tokens {
	spec, pool := r.obj.Spec, r.obj.Status.AgentPool
	return tokensecret.Tokens{
		PoolID: pool.ID, Want: spec.AgentTokens, Status: &r.obj.Status.AgentTokens,
		Exclusive:  spec.ManagementPolicy == v1alpha2.ManagementOwner,
		SecretName: spec.SecretName, Annotations: map[string]string{annotationPoolID: pool.ID, annotationPoolName: pool.Name},
	}
}
