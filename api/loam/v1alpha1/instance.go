package v1alpha1

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/loam-iac/loam/api/v1alpha2"
)

// LabelOffering is on the CRD of each kind that an Offering serves. Its value is the LabelValue of the Offering's name.
const LabelOffering = "loam.dev/offering"

// The fields of an instance's spec that are not inputs of its module.
const (
	// FieldValuesFrom maps names of inputs to a ValueSource each.
	FieldValuesFrom = "valuesFrom"
	// FieldRestartedAt is text. A change of it runs the instance again.
	FieldRestartedAt = "restartedAt"
	// FieldDeletionPolicy can only be retain.
	FieldDeletionPolicy = "deletionPolicy"
)

// InstanceSpec has the inputs under the module's names for them, and the three fields above. A sensitive input is a SecretInput.
type InstanceSpec map[string]apiextensionsv1.JSON

// SecretInput is the value of a sensitive input.
type SecretInput struct {
	SecretKeyRef KeyRef `json:"secretKeyRef"`
}

// ValueSource locates an input's value in the instance's namespace. Exactly one field is set.
type ValueSource struct {
	ConfigMapKeyRef *KeyRef    `json:"configMapKeyRef,omitempty"`
	OutputRef       *OutputRef `json:"outputRef,omitempty"`
}

// KeyRef is a key of a Secret or a ConfigMap.
type KeyRef struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

// OutputRef names an output of another instance, or of a Module.
type OutputRef struct {
	// Kind is as in Network, or with its group where two have that name, as in Network.platform.example.com.
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Output string `json:"output"`
}

// InstanceOutputsName returns the name of the ConfigMap and the Secret that get an instance's outputs.
func InstanceOutputsName(kind, name string) string {
	return v1alpha2.DerivedName("", name, "-"+strings.ToLower(kind)+"-outputs")
}
