package variables

import (
	"context"
	"fmt"
	"path"
	"slices"

	tfe "github.com/hashicorp/go-tfe"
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
		return Producer{Object: module, Call: &module.Status, Published: module.Status.Outputs}.Digest()
	},
}

// ModuleTopic fires when a Module comes, goes, or changes its outputs or its readiness.
func ModuleTopic(key client.ObjectKey) string { return "module/" + key.String() }

func (v *Value) readOutput(ctx context.Context, p *reconcile.Pass, ref v1alpha2.ModuleOutputRef) error {
	key := client.ObjectKey{Namespace: p.Namespace, Name: ref.Name}
	p.Await(ModuleTopic(key))
	var module v1alpha2.Module
	if err := p.Kube.Get(ctx, key, &module); client.IgnoreNotFound(err) != nil {
		return err
	} else if err != nil {
		return reconcile.Expect(reconcile.ReasonDependency, "waiting for Module %q, which does not exist", ref.Name)
	}
	if module.UID == p.Object().GetUID() {
		return reconcile.Stall(reconcile.ReasonInvalidSpec, "a Module cannot take its own output")
	}
	i := slices.IndexFunc(module.Spec.Outputs, func(o v1alpha2.ModuleOutput) bool { return o.Name == ref.Output })
	if i < 0 {
		return reconcile.Stall(reconcile.ReasonMissingInput, "Module %q does not list %q in spec.outputs", ref.Name, ref.Output)
	}
	producer := Producer{Object: &module, Kind: "Module", Call: &module.Status, Published: module.Status.Outputs}
	return v.TakeOutput(ctx, p, producer, module.Spec.Outputs[i])
}

// Producer is a Module, or an instance of an Offering.
type Producer struct {
	reconcile.Object
	Kind      string
	Call      *v1alpha2.ModuleStatus
	Published *v1alpha2.OutputsStatus
}

// Digest sums up what matters to a consumer.
func (from Producer) Digest() string {
	ready, stalled := reconcile.Holds(from, v1alpha2.ConditionReady), reconcile.Holds(from, v1alpha2.ConditionStalled)
	return fmt.Sprint(from.GetGeneration(), ready, stalled, from.stillStands(), from.Published)
}

// TakeOutput makes the value that of an output, as it was published.
func (v *Value) TakeOutput(ctx context.Context, p *reconcile.Pass, from Producer, output v1alpha2.ModuleOutput) error {
	published := from.Published
	ready := reconcile.Holds(from, v1alpha2.ConditionReady)
	if published == nil || (!ready && !from.stillStands()) {
		return from.await()
	}
	outdated := reconcile.Wait(reconcile.ReasonDependency,
		"waiting for %s %q to publish output %q again", from.Kind, from.GetName(), output.Name)

	outputKey, sensitive := v1alpha2.OutputKey(output.Name), output.Sensitive
	found, current, err := v.readPublished(ctx, p, published, outputKey, sensitive)
	if err == nil && current && !found && !sensitive {
		// An output that comes from a secret is in the Secret, whatever the manifest says.
		found, current, err = v.readPublished(ctx, p, published, outputKey, true)
		sensitive = found
	}
	v.Sensitive = v.Sensitive || sensitive
	switch {
	case err != nil:
		return err
	case v.Unread != "":
		return nil
	case !current:
		return outdated
	case !found && !ready:
		return from.await()
	case !found:
		// A state keeps no null output.
		v.Value, v.HCL, v.null = "null", true, true
		return nil
	}
	if v.Category == tfe.CategoryTerraform && slices.Contains(published.JSON, outputKey) && !v.SetJSON(v.Value) {
		return outdated
	}
	return nil
}

// stillStands reports that a producer is being deleted, and has yet to destroy anything. It may be waiting for this very consumer.
func (from Producer) stillStands() bool {
	s := from.Call
	return !from.GetDeletionTimestamp().IsZero() && s.WorkspaceID != "" && s.PendingRun == nil && s.DestroyRunID == "" &&
		s.Run != nil && s.Output != nil && s.Output.RunID == s.Run.ID
}

func (from Producer) await() error {
	if reconcile.Holds(from, v1alpha2.ConditionStalled) {
		return reconcile.Stall(reconcile.ReasonDependency, "waiting for %s %q, which is stalled", from.Kind, from.GetName())
	}
	return reconcile.Wait(reconcile.ReasonDependency, "waiting for %s %q to be Ready", from.Kind, from.GetName())
}

// readPublished reads a key of a producer's ConfigMap or Secret. That is current if it is the very one that the
// producer wrote, and only then does a missing key mean anything.
func (v *Value) readPublished(
	ctx context.Context, p *reconcile.Pass, published *v1alpha2.OutputsStatus, key string, sensitive bool,
) (found, current bool, err error) {
	if sensitive && p.Viewing() {
		v.Unread = path.Join(p.Namespace, published.Name, key)
		return true, true, nil
	}
	if sensitive {
		secret, err := p.Secret(ctx, published.Name)
		if secret == nil {
			return false, false, err
		}
		value, found := secret.Data[key]
		if found {
			v.Value, v.source = string(value), secret.UID
		}
		return found, secret.ResourceVersion == published.SecretVersion, nil
	}
	configMap, err := p.ConfigMap(ctx, published.Name)
	if configMap == nil {
		return false, false, err
	}
	// The source stays unset: the value is no secret, and a ConfigMap that is made again is no change.
	v.Value, found = configMap.Data[key]
	return found, configMap.ResourceVersion == published.ConfigMapVersion, nil
}
