// Package agenttoken is the controller of the AgentToken kind.
package agenttoken

import (
	"context"
	"fmt"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tokensecret"
	"github.com/loam-iac/loam/internal/tfeclient"
)

// Annotations of the Secret.
const (
	annotationPoolID   = "app.terraform.io/agent-pool-id"
	annotationPoolName = "app.terraform.io/agent-pool-name"
)

// Setup adds the controller to a manager.
func Setup(_ context.Context, env *reconcile.Env, options reconcile.Options) error {
	return reconcile.Register(env, options, reconcile.Kind[*v1alpha2.AgentToken]{
		New: func() *v1alpha2.AgentToken { return &v1alpha2.AgentToken{} },
		Steps: func(p *reconcile.Pass, obj *v1alpha2.AgentToken) []reconcile.Step {
			r := &reconciler{p, obj}
			return []reconcile.Step{{Name: "agent pool", Run: r.findPool}, {Name: "tokens", Run: r.syncTokens}}
		},
		Retains: retains,
		Finalize: func(p *reconcile.Pass, obj *v1alpha2.AgentToken) []reconcile.Step {
			r := &reconciler{p, obj}
			return []reconcile.Step{{Name: "tokens", Run: func(ctx context.Context) error { return r.tokens().RevokeAll(ctx, p) }}}
		},
		Release: func(ctx context.Context, p *reconcile.Pass, obj *v1alpha2.AgentToken) error {
			if !retains(obj) {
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
	r.obj.Status.AgentPool = &v1alpha2.ObservedAgentPool{ID: pool.ID, Name: pool.Name}
	return nil
}

func (r *reconciler) syncTokens(ctx context.Context) error { return r.tokens().Sync(ctx, r.Pass, true) }

func (r *reconciler) tokens() tokensecret.Tokens {
	spec, pool := r.obj.Spec, r.obj.Status.AgentPool
	return tokensecret.Tokens{
		PoolID: pool.ID, Want: spec.AgentTokens, Status: &r.obj.Status.AgentTokens, Exclusive: spec.ManagementPolicy == v1alpha2.ManagementOwner,
		SecretName: spec.SecretName, Annotations: map[string]string{annotationPoolID: pool.ID, annotationPoolName: pool.Name},
	}
}
