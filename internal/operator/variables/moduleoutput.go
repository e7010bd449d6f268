package variables

import (
	"context"
	"fmt"
	"slices"

	tfe "github.com/hashicorp/go-tfe"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
)

// ModuleWatch is needed by every kind that resolves variables, for moduleOutputRef.
var ModuleWatch = reconcile.Watch{
	Object: &v1alpha2.Module{},
	Topics: func(obj client.Object) []string { return []string{ModuleTopic(client.ObjectKeyFromObject(obj))} },
	Digest: func(obj client.Object) string {
		module := obj.(*v1alpha2.Module)
		return fmt.Sprint(module.Generation, reconcile.Holds(module, v1alpha2.ConditionReady), module.Status.Outputs)
	},
}

// ModuleTopic fires when a Module comes, goes, or changes its outputs or its readiness.
func ModuleTopic(key client.ObjectKey) string { return "module/" + key.String() }

func (v *Value) readOutput(ctx context.Context, p *reconcile.Pass, ref v1alpha2.ModuleOutputRef) error {
	key := client.ObjectKey{Namespace: p.Object().GetNamespace(), Name: ref.Name}
	p.Await(ModuleTopic(key))
	var module v1alpha2.Module
	if err := p.Kube.Get(ctx, key, &module); client.IgnoreNotFound(err) != nil {
		return err
	} else if err != nil {
		return reconcile.Wait(reconcile.ReasonDependency, "waiting for Module %q, which does not exist", ref.Name)
	}
	if module.UID == p.Object().GetUID() {
		return reconcile.Stall(reconcile.ReasonInvalidSpec, "a Module cannot take its own output")
	}
	i := slices.IndexFunc(module.Spec.Outputs, func(o v1alpha2.ModuleOutput) bool { return o.Name == ref.Output })
	if i < 0 {
		return reconcile.Stall(reconcile.ReasonMissingInput, "Module %q does not list %q in spec.outputs", ref.Name, ref.Output)
	}
	published := module.Status.Outputs
	if !reconcile.Holds(&module, v1alpha2.ConditionReady) || published == nil {
		return reconcile.Wait(reconcile.ReasonDependency, "waiting for Module %q to be Ready", ref.Name)
	}

	if module.Spec.Outputs[i].Sensitive {
		secret, err := p.Secret(ctx, published.Name)
		if err != nil {
			return err
		}
		if secret == nil || secret.Data[ref.Output] == nil {
			return reconcile.Stall(reconcile.ReasonMissingInput, "output %q of Module %q is null, or its Secret is gone", ref.Output, ref.Name)
		}
		v.Value, v.source, v.Sensitive = string(secret.Data[ref.Output]), secret.UID, true
	} else {
		var err error
		// The source stays unset: the value is no secret, and a ConfigMap that is made again is no change.
		v.Value, _, err = p.ConfigMapValue(ctx, corev1.ConfigMapKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: published.Name}, Key: ref.Output})
		if err != nil {
			return fmt.Errorf("output %q of Module %q is null or missing: %w", ref.Output, ref.Name, err)
		}
	}
	if v.Category == tfe.CategoryTerraform && slices.Contains(published.JSON, ref.Output) {
		expression, ok := jsonToHCL(v.Value)
		if !ok {
			return reconcile.Wait(reconcile.ReasonDependency, "waiting for Module %q to publish output %q again", ref.Name, ref.Output)
		}
		v.Value, v.HCL = expression, true
	}
	return nil
}
