// Package offered has the one Go type of all the kinds that Offerings serve, and finds their objects.
package offered

import (
	"encoding/json"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
)

// Instance is an object of a kind that an Offering serves.
type Instance struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   v1alpha1.InstanceSpec   `json:"spec,omitempty"`
	Status v1alpha1.InstanceStatus `json:"status,omitzero"`

	// Offering is set by whoever has read the instance. Copies share it, so it must not be changed.
	Offering *v1alpha1.Offering `json:"-"`
	// KindDeleted is true when the instance goes only because its CRD does.
	KindDeleted bool `json:"-"`
}

// List is a list of instances of one kind.
type List struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Instance `json:"items"`
}

// Connection returns the Offering's organization and token.
func (i *Instance) Connection() v1alpha2.Connection { return i.Offering.Connection() }

// HomeNamespace returns the namespace of the token.
func (i *Instance) HomeNamespace() string { return i.Offering.HomeNamespace() }

// ObjectStatus returns the part of the status that every kind has.
func (i *Instance) ObjectStatus() *v1alpha2.ObjectStatus { return &i.Status.ObjectStatus }

// Key returns NAMESPACE/NAME.
func (i *Instance) Key() string { return i.Namespace + "/" + i.Name }

// OutputsName returns the name of the ConfigMap and the Secret that get the outputs.
func (i *Instance) OutputsName() string {
	return v1alpha1.InstanceOutputsName(i.Offering.Spec.API.Kind, i.Name)
}

// Destroys reports whether deleting the instance destroys its infrastructure. Its own deletionPolicy can only be retain.
func (i *Instance) Destroys() bool {
	_, retains := i.Spec[v1alpha1.FieldDeletionPolicy]
	return i.Offering.Spec.DeletionPolicy == v1alpha2.DeletionDestroy && !retains && !i.KindDeleted
}

// ValuesFrom returns the sources of the inputs that the spec does not hold itself.
func (i *Instance) ValuesFrom() (sources map[string]v1alpha1.ValueSource, err error) {
	if field, given := i.Spec[v1alpha1.FieldValuesFrom]; given {
		if err := json.Unmarshal(field.Raw, &sources); err != nil {
			return nil, fmt.Errorf("spec.%s: %w", v1alpha1.FieldValuesFrom, err)
		}
	}
	return sources, nil
}

// KindOf returns the kind that one of the instance's outputRefs names.
func (i *Instance) KindOf(ref v1alpha1.OutputRef) schema.GroupKind {
	kind := schema.ParseGroupKind(ref.Kind)
	switch {
	case kind.Group != "":
		return kind
	case kind.Kind == ModuleKind.Kind:
		return ModuleKind
	}
	return schema.GroupKind{Group: i.Offering.Spec.API.Group, Kind: kind.Kind}
}

// ModuleKind is the one kind beside those of Offerings that an outputRef can name.
var ModuleKind = v1alpha2.GroupVersion.WithKind("Module").GroupKind()

// SecretKey returns the key that the value of a sensitive input names, if it has that form.
func SecretKey(value apiextensionsv1.JSON) (key v1alpha1.KeyRef, found bool) {
	var input v1alpha1.SecretInput
	found = json.Unmarshal(value.Raw, &input) == nil && input.SecretKeyRef.Name != ""
	return input.SecretKeyRef, found
}

// DeepCopyObject implements runtime.Object.
func (i *Instance) DeepCopyObject() runtime.Object {
	out := *i
	i.DeepCopyInto(&out.ObjectMeta)
	i.Status.DeepCopyInto(&out.Status)
	out.Spec = i.Spec.DeepCopy()
	return &out
}

// DeepCopyObject implements runtime.Object.
func (l *List) DeepCopyObject() runtime.Object {
	out := &List{TypeMeta: l.TypeMeta, Items: make([]Instance, len(l.Items))}
	l.DeepCopyInto(&out.ListMeta)
	for n := range l.Items {
		out.Items[n] = *l.Items[n].DeepCopyObject().(*Instance)
	}
	return out
}
