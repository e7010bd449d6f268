package instance

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/hclvalue"
	"github.com/loam-iac/loam/internal/operator/offered"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/variables"
)

// The status has room for this much of one output, and of all. The ConfigMap has the rest.
const (
	largestShown = 4 << 10
	allShown     = 32 << 10
)

// showOutputs copies the ConfigMap, as it was published, into the status.
func (p *pass) showOutputs(ctx context.Context) error {
	published := p.status.Published
	if published == nil {
		return nil
	}
	configMap, err := p.ConfigMap(ctx, published.Name)
	if configMap == nil || configMap.ResourceVersion != published.ConfigMapVersion {
		return err
	}
	shown, room := map[string]apiextensionsv1.JSON{}, allShown
	for _, key := range slices.Sorted(maps.Keys(configMap.Data)) {
		text := []byte(configMap.Data[key])
		if !slices.Contains(published.JSON, key) {
			if text, err = json.Marshal(configMap.Data[key]); err != nil {
				return err
			}
		}
		if size := len(key) + len(text); size <= min(room, largestShown) && hclvalue.CheckFile(text, "output.json") == nil && fits(text) {
			shown[key], room = apiextensionsv1.JSON{Raw: text}, room-size
		}
	}
	p.status.Outputs = shown
	return nil
}

// fits is false of a number that the API server cannot hold.
func fits(text []byte) bool {
	var value any
	return json.Unmarshal(text, &value) == nil
}

// readOutput takes the output of another instance of the namespace.
func (p *pass) readOutput(ctx context.Context, into *variables.Value, ref v1alpha1.OutputRef) error {
	kind, key := p.object.KindOf(ref), client.ObjectKey{Namespace: p.Namespace, Name: ref.Name}
	p.Await(producerTopic(kind, key))
	offering, err := p.offeringOf(ctx, kind)
	if err != nil {
		return err
	}
	from, err := offered.Get(ctx, p.Dynamic, offering, key)
	switch {
	case err != nil:
		return err
	case from == nil:
		return reconcile.Expect(reconcile.ReasonDependency, "waiting for %s %q, which does not exist", ref.Kind, ref.Name)
	case from.UID == p.object.UID:
		return reconcile.Stall(reconcile.ReasonInvalidSpec, "an object cannot take its own output")
	}
	revision := offering.Status.Revision(from.Status.Revision)
	if revision == nil {
		revision = &offering.Status.Revisions[0]
	}
	at := slices.IndexFunc(revision.Outputs, func(o v1alpha2.ModuleOutput) bool { return o.Name == ref.Output })
	if at < 0 {
		return reconcile.Stall(reconcile.ReasonMissingInput, "%s %q has no output %q in version %s",
			ref.Kind, ref.Name, ref.Output, revision.Version)
	}
	producer := variables.Producer{Object: from, Kind: ref.Kind, Call: &from.Status.ModuleStatus, Published: from.Status.Published}
	return into.TakeOutput(ctx, p.Pass, producer, revision.Outputs[at])
}

func (p *pass) offeringOf(ctx context.Context, kind schema.GroupKind) (*v1alpha1.Offering, error) {
	all, err := offered.Serving(ctx, p.Kube)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(all, func(o v1alpha1.Offering) bool { return o.Spec.API.GroupVersionKind().GroupKind() == kind })
	if at < 0 {
		return nil, reconcile.Expect(reconcile.ReasonDependency, "no Offering serves the kind %q in the group %s", kind.Kind, kind.Group)
	}
	return &all[at], nil
}
