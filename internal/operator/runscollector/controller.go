// Package runscollector is the controller of the RunsCollector kind.
package runscollector

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// Setup adds the controller to a manager.
func Setup(env *reconcile.Env, options reconcile.Options) error {
	return reconcile.Register(env, options, reconcile.Kind[*v1alpha2.RunsCollector]{
		Steps: func(p *reconcile.Pass, obj *v1alpha2.RunsCollector) []reconcile.Step {
			return []reconcile.Step{{Name: "runs", Run: func(ctx context.Context) error { return count(ctx, p, obj) }}}
		},
		Release: func(_ context.Context, _ *reconcile.Pass, obj *v1alpha2.RunsCollector) error {
			exported.drop(client.ObjectKeyFromObject(obj))
			return nil
		},
	})
}

// count leaves the last figures in place when the server fails, because a scaler takes missing ones for zero.
func count(ctx context.Context, p *reconcile.Pass, obj *v1alpha2.RunsCollector) error {
	key := client.ObjectKeyFromObject(obj)
	pool, err := p.TFE.ReadAgentPool(ctx, p.Org, tfeclient.Ref(obj.Spec.AgentPool))
	if tfeclient.NotFound(err) && p.CheckOrganization(ctx) == nil {
		exported.drop(key)
		obj.Status.AgentPool = nil
	}
	if err != nil {
		return fmt.Errorf("spec.agentPool: %w", err)
	}
	p.Follow(pool.ID)
	obj.Status.AgentPool = &v1alpha2.ObservedAgentPool{ID: pool.ID, Name: pool.Name}
	runs, err := p.TFE.ListPoolRuns(ctx, p.Org, pool)
	if err != nil {
		return err
	}
	exported.set(key, *obj.Status.AgentPool, runs.Items)
	return nil
}
