// Package agentpool is the controller of the AgentPool kind: the remote pool, its tokens, the Deployment
// of its agents, and the number of those.
package agentpool

import (
	tfe "github.com/hashicorp/go-tfe"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/operator/tokensecret"
)

// Setup adds the controller to a manager.
func Setup(env *reconcile.Env, options reconcile.Options) error {
	begin := func(p *reconcile.Pass, obj *v1alpha2.AgentPool) *reconciler {
		return &reconciler{Pass: p, obj: obj, loamImage: env.AgentImage, ca: env.Clients.Options().CA}
	}
	return reconcile.Register(env, options, reconcile.Kind[*v1alpha2.AgentPool]{
		Steps: func(p *reconcile.Pass, obj *v1alpha2.AgentPool) []reconcile.Step { return begin(p, obj).steps() },
		Ownership: &reconcile.Ownership[*v1alpha2.AgentPool]{
			ID:    func(obj *v1alpha2.AgentPool) *string { return &obj.Status.AgentPoolID },
			Names: func(obj *v1alpha2.AgentPool) []string { return []string{obj.Spec.Name} },
			Shape: func(obj *v1alpha2.AgentPool) []string { return tokensecret.Names(obj.Spec.AgentTokens) },
		},
		Retains: func(obj *v1alpha2.AgentPool) bool { return obj.Spec.DeletionPolicy != v1alpha2.DeletionDestroy },
		Finalize: func(p *reconcile.Pass, obj *v1alpha2.AgentPool) []reconcile.Step {
			return []reconcile.Step{{Name: "deletion", Run: begin(p, obj).destroy}}
		},
		Build: func(b *builder.Builder) {
			b.Owns(&appsv1.Deployment{}, builder.OnlyMetadata, builder.WithPredicates(predicate.GenerationChangedPredicate{}))
		},
	})
}

// reconciler is one pass over one AgentPool.
type reconciler struct {
	*reconcile.Pass
	obj       *v1alpha2.AgentPool
	loamImage string
	ca        []byte

	// Each of these is set by a step, for those after it.
	audit *reconcile.Audit
	pool  *tfe.AgentPool
	// missing is the first project or workspace that the scope allows and that does not exist.
	missing error
	// deployment is nil when the spec has none.
	deployment *appsv1.Deployment
	// demand is nil unless autoscaling has listed the runs.
	demand *tfeclient.PoolRuns
}

func (r *reconciler) steps() []reconcile.Step {
	return []reconcile.Step{
		{Name: "pool", Run: r.syncPool},
		{Name: "scope", Run: r.syncScope},
		{Name: "tokens", Run: r.syncTokens},
		{Name: "deployment", Run: r.syncDeployment},
		{Name: "replicas", Run: r.syncReplicas},
		{Name: "sandboxes", Run: r.showSandboxes},
		{Name: "targets", Run: r.checkTargets},
		{Name: "agents", Run: r.checkAgents},
		{Name: "scope", Run: r.checkScope},
	}
}
