package instance

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	tfe "github.com/hashicorp/go-tfe"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/hclvalue"
	"github.com/loam-iac/loam/internal/operator/module"
	"github.com/loam-iac/loam/internal/operator/offered"
	"github.com/loam-iac/loam/internal/operator/offering/schema"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/variables"
)

// ReasonAwaitingUpgrade means that the spec has a field which the instance's version of the module lacks.
const ReasonAwaitingUpgrade = "AwaitingUpgrade"

// largestInputs bounds what one developer's values can cost the operator.
const largestInputs = 256 << 10

// order is one revision of the Offering with the instance's inputs, or the reason that there is none.
type order struct {
	revision *v1alpha1.Revision
	values   []variables.Value
	// outside identifies the revision and all values but those that stand in the instance's spec, and id the whole order.
	outside, id string
	err         error
}

func (p *pass) order(ctx context.Context, revision *v1alpha1.Revision) order {
	r := &reader{pass: p, revision: revision}
	if err := r.readFixed(ctx); err != nil {
		return order{err: fmt.Errorf("in the fixed inputs of Offering %q: %w", p.offering.Name, err)}
	}
	if err := r.readSpec(ctx); err != nil {
		return order{err: err}
	}
	outside := revision.ID + "/" + variables.Revision(r.outside)
	all := reconcile.Digest(variables.Revision(r.values), p.object.Spec[v1alpha1.FieldRestartedAt].Raw)
	return order{revision: revision, values: r.values, outside: outside, id: outside + "/" + all}
}

// Propose returns the Spec, the Values and the Pin that an instance would run with, in the revision that it has.
func Propose(ctx context.Context, view *reconcile.Pass, i *offered.Instance) (*module.Call, error) {
	p := newPass(view, i)
	if err := p.admit(ctx); err != nil {
		return nil, err
	}
	offering := &p.offering.Status
	revision := cmp.Or(offering.Revision(p.status.Revision), offering.Revision(offering.OrderRevision))
	if revision == nil {
		return nil, reconcile.Wait(reconcile.ReasonDependency, "Waiting for Offering %q to read its module", p.offering.Name)
	}
	own := p.order(ctx, revision)
	if own.err != nil {
		return nil, own.err
	}
	own.fill(&p.Call)
	return &p.Call, nil
}

// fill makes a call run the order.
func (o order) fill(call *module.Call) {
	spec := &v1alpha2.ModuleSpec{
		Name: "this", Module: o.revision.Module, Outputs: o.revision.Outputs, Retry: call.Spec.Retry,
		Providers: o.revision.Providers, ProviderSources: o.revision.ProviderSources,
	}
	for _, value := range o.values {
		spec.Variables = append(spec.Variables, v1alpha2.ModuleVariable{Name: value.Name})
	}
	call.Spec, call.Values, call.Revision, call.Pin = spec, o.values, o.id, o.revision.ID
}

// reader collects the values of an order.
type reader struct {
	*pass
	revision *v1alpha1.Revision
	// outside has those of the values that do not stand in the spec.
	values, outside []variables.Value
	size            int
}

func (r *reader) readFixed(ctx context.Context) error {
	const idLength = 10
	fixed, err := schema.Expand(r.revision.Fixed, schema.Place{
		Name: r.object.Name, Namespace: r.Namespace, ID: reconcile.Digest(r.Namespace, r.object.Name)[:idLength], Labels: r.labels,
	})
	if err != nil {
		return reconcile.Stall(reconcile.ReasonMissingInput, "%v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(fixed)) {
		if err := r.readField(ctx, r.In(r.offering.HomeNamespace()), name, fixed[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (r *reader) readSpec(ctx context.Context) error {
	sources, err := r.object.ValuesFrom()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(r.object.Spec)) {
		// Only a null can stand beside a source.
		_, sourced := sources[name]
		if sourced || name == v1alpha1.FieldValuesFrom || name == v1alpha1.FieldRestartedAt || name == v1alpha1.FieldDeletionPolicy {
			continue
		}
		err := r.checkExposed(name)
		if err == nil {
			err = r.readField(ctx, r.Pass, name, r.object.Spec[name])
		}
		if err != nil {
			return fmt.Errorf("spec.%s: %w", name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		err := r.checkExposed(name)
		if err == nil {
			err = r.readSource(ctx, name, sources[name])
		}
		if err != nil {
			return fmt.Errorf("spec.%s.%s: %w", v1alpha1.FieldValuesFrom, name, err)
		}
	}
	return nil
}

// checkExposed is needed since the kind has the fields of the newest revision, and the instance may have another.
func (r *reader) checkExposed(name string) error {
	sameForm := slices.Contains(r.revision.Sensitive, name) == slices.Contains(r.newest().Sensitive, name)
	if slices.Contains(r.revision.Exposed, name) && sameForm {
		return nil
	}
	return reconcile.Wait(ReasonAwaitingUpgrade, "this object still has version %s, without this field. It waits for its turn to get %s",
		r.revision.Version, r.newest().Version)
}

// readField takes a value as it stands in a manifest. A Secret that it names is in the namespace of from.
func (r *reader) readField(ctx context.Context, from *reconcile.Pass, name string, field apiextensionsv1.JSON) error {
	value := variables.Value{Name: name, Category: tfe.CategoryTerraform, Value: cmp.Or(string(field.Raw), "null")}
	if !slices.Contains(r.revision.Sensitive, name) {
		return r.add(value, true)
	}
	key, found := offered.SecretKey(field)
	if !found {
		return reconcile.Stall(reconcile.ReasonInvalidSpec, "a sensitive input takes a secretKeyRef")
	}
	value.Sensitive = true
	ref := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: key.Name}, Key: key.Key}
	if err := value.Read(ctx, from, &v1alpha2.ValueFrom{SecretKeyRef: ref}); err != nil {
		return err
	}
	return r.add(value, slices.Contains(r.revision.Structured, name))
}

func (r *reader) readSource(ctx context.Context, name string, source v1alpha1.ValueSource) (err error) {
	value := variables.Value{Name: name, Category: tfe.CategoryTerraform}
	switch key, output := source.ConfigMapKeyRef, source.OutputRef; {
	case key != nil:
		ref := &corev1.ConfigMapKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: key.Name}, Key: key.Key}
		err = value.Read(ctx, r.Pass, &v1alpha2.ValueFrom{ConfigMapKeyRef: ref})
	case output == nil:
		err = reconcile.Stall(reconcile.ReasonInvalidSpec, "it names no source")
	case r.object.KindOf(*output) == offered.ModuleKind:
		ref := &v1alpha2.ModuleOutputRef{Name: output.Name, Output: output.Output}
		err = value.Read(ctx, r.Pass, &v1alpha2.ValueFrom{ModuleOutputRef: ref})
	default:
		err = r.readOutput(ctx, &value, *output)
	}
	if err != nil {
		return err
	}
	return r.add(value, source.ConfigMapKeyRef != nil && slices.Contains(r.revision.Structured, name))
}

// add's errors never quote the value, which may come from a Secret.
func (r *reader) add(value variables.Value, isJSON bool) error {
	if r.size += len(value.Value); r.size > largestInputs {
		return reconcile.Stall(reconcile.ReasonInvalidSpec, "with this one, the inputs have more than %d KiB", largestInputs>>10)
	}
	if isJSON && value.Unread == "" {
		if tooComplex := hclvalue.CheckFile([]byte(value.Value), "value.json"); tooComplex != nil {
			return reconcile.Stall(reconcile.ReasonInvalidSpec, "the value is nested too deeply")
		}
		if !value.SetJSON(value.Value) {
			return reconcile.Stall(reconcile.ReasonInvalidSpec, "the variable takes a list, a map or an object, and the value is not JSON")
		}
	}
	value.Stored = value.Sensitive
	r.values = append(r.values, value)
	if len(r.object.Spec[value.Name].Raw) == 0 || value.Sensitive {
		r.outside = append(r.outside, value)
	}
	return nil
}
