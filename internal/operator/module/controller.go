// Package module reconciles the Module kind. The instances of Offerings share its Call.
package module

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/links"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/variables"
)

// Setup adds the controller to a manager.
func Setup(env *reconcile.Env, options reconcile.Options) error {
	return reconcile.Register(env, options, reconcile.Kind[*v1alpha2.Module]{
		Upgrade:   upgrade,
		Ownership: ownership,
		Steps:     func(p *reconcile.Pass, m *v1alpha2.Module) []reconcile.Step { return newPass(p, m).steps() },
		Finalize:  func(p *reconcile.Pass, m *v1alpha2.Module) []reconcile.Step { return newPass(p, m).deletionSteps() },
		Retains:   func(m *v1alpha2.Module) bool { return !m.Destroys() || !m.Status.HasRun() },
		Release: func(ctx context.Context, p *reconcile.Pass, m *v1alpha2.Module) error {
			if p.Yielded() {
				return newPass(p, m).releaseManagedWorkspace(ctx, v1alpha2.DeletionRetain)
			}
			return newPass(p, m).releaseManagedWorkspace(ctx, workspacePolicy(m))
		},
		Run:     func(m *v1alpha2.Module) *v1alpha2.RunStatus { return m.Status.Run },
		Watches: append([]reconcile.Watch{variables.ModuleWatch}, links.Watches...),
		Build: func(b *builder.Builder) {
			b.Owns(&v1alpha2.Workspace{}, builder.WithPredicates(predicate.GenerationChangedPredicate{}))
		},
	})
}

// pass is what the steps of one reconciliation share.
type pass struct {
	Call
	object *v1alpha2.Module

	// managedID is the ID of the managed workspace, once its Workspace object has one.
	managedID string
	// ticket is set when the Workspace object has to take over from that of the Module before this one.
	ticket string
}

func newPass(p *reconcile.Pass, m *v1alpha2.Module) *pass {
	own := &pass{object: m, Call: Call{
		Pass: p, Spec: &m.Spec, Status: &m.Status, Published: &m.Status.Outputs, OutputsName: m.OutputsName(), Pin: pin(&m.Spec),
	}}
	own.AwaitVariables = func(ctx context.Context) error { return own.awaitOwner(ctx, own.Workspace) }
	return own
}

func (p *pass) steps() []reconcile.Step {
	return []reconcile.Step{
		{Name: "managed workspace", Run: p.syncManagedWorkspace},
		{Name: "run", Run: p.RefreshRun},
		{Name: "workspace", Run: p.findWorkspace},
		{Name: "state", Run: p.ReportState},
		{Name: "variables", Run: p.resolveVariables},
		{Name: "run", Run: p.RunRevision},
		{Name: "run", Run: p.JudgeRun},
	}
}
