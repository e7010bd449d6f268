package v1alpha2

import corev1 "k8s.io/api/core/v1"

// The upper bounds on this list and the others keep their uniqueness rules inside the API server's cost limit.

// Variables is a list of variables of one category.
// +kubebuilder:validation:MinItems=1
// +kubebuilder:validation:MaxItems=256
// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",message="variable names must be unique"
type Variables []Variable

// Variable is a variable of a workspace or of a variable set.
// +kubebuilder:validation:XValidation:rule="has(self.value) != has(self.valueFrom)",message="set exactly one of value and valueFrom"
type Variable struct {
	// Name of the variable.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name"`
	// What the variable is for.
	// +kubebuilder:validation:MinLength=1
	Description string `json:"description,omitempty"`
	// Read the value as an HCL expression instead of a string.
	// +kubebuilder:default=false
	HCL bool `json:"hcl,omitempty"`
	// Store the value so that it cannot be read back.
	// +kubebuilder:default=false
	Sensitive bool `json:"sensitive,omitempty"`
	// The value itself.
	// +kubebuilder:validation:MinLength=1
	Value string `json:"value,omitempty"`
	// Where to read the value.
	ValueFrom *ValueFrom `json:"valueFrom,omitempty"`
}

// ValueFrom locates a value in the object's namespace.
// +kubebuilder:validation:XValidation:rule="[has(self.secretKeyRef), has(self.configMapKeyRef), has(self.moduleOutputRef)].exists_one(x, x)",message="set exactly one of secretKeyRef, configMapKeyRef and moduleOutputRef"
// +kubebuilder:validation:XValidation:rule="!has(self.secretKeyRef) || (has(self.secretKeyRef.name) && size(self.secretKeyRef.name) > 0 && size(self.secretKeyRef.key) > 0)",message="secretKeyRef needs a name and a key"
// +kubebuilder:validation:XValidation:rule="!has(self.configMapKeyRef) || (has(self.configMapKeyRef.name) && size(self.configMapKeyRef.name) > 0 && size(self.configMapKeyRef.key) > 0)",message="configMapKeyRef needs a name and a key"
type ValueFrom struct {
	// Key of a ConfigMap. The value is used as it is.
	ConfigMapKeyRef *corev1.ConfigMapKeySelector `json:"configMapKeyRef,omitempty"`
	// Key of a Secret. White space around the value is dropped.
	SecretKeyRef *corev1.SecretKeySelector `json:"secretKeyRef,omitempty"`
	// Output of a Module, once that Module is Ready. The value keeps its type and its sensitivity.
	ModuleOutputRef *ModuleOutputRef `json:"moduleOutputRef,omitempty"`
}

// ModuleOutputRef names an output of a Module.
type ModuleOutputRef struct {
	// Name of the Module object.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Name of an entry of its spec.outputs.
	// +kubebuilder:validation:MinLength=1
	Output string `json:"output"`
}

// VariableStatus records what was last written to a remote variable.
type VariableStatus struct {
	// Name of the variable.
	Name string `json:"name"`
	// Remote ID.
	ID string `json:"id"`
	// Remote version, which changes with every write.
	VersionID string `json:"versionID"`
	// Hash of the value, keyed with the UID of the object that holds it.
	ValueID string `json:"valueID"`
	// Either terraform or env.
	Category string `json:"category"`
}
