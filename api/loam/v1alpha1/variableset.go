package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/loam-iac/loam/api/v1alpha2"
)

// VariableSet manages variables that many workspaces share.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Set ID",type=string,JSONPath=`.status.id`
// +kubebuilder:printcolumn:name="Global",type=boolean,JSONPath=`.spec.global`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type VariableSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   VariableSetSpec   `json:"spec"`
	Status VariableSetStatus `json:"status,omitzero,omitempty"`
}

// VariableSetList is a list of VariableSets.
// +kubebuilder:object:root=true
type VariableSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []VariableSet `json:"items"`
}

// VariableSetSpec is the set as it should be.
// +kubebuilder:validation:XValidation:rule="!self.global || !has(self.projects)",message="a global set applies everywhere, so it takes no projects"
type VariableSetSpec struct {
	v1alpha2.Connection `json:",inline"`

	// Name of the remote set.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// What the set is for.
	Description string `json:"description,omitempty"`
	// Apply the set to every workspace of the organization.
	// +kubebuilder:default=false
	Global bool `json:"global,omitempty"`
	// Let the set's values win over those of workspaces and runs.
	// +kubebuilder:default=false
	Priority bool `json:"priority,omitempty"`
	// Projects whose workspaces inherit the set. It is detached from projects that are not listed.
	// +kubebuilder:validation:MinItems=1
	Projects []v1alpha2.ProjectRef `json:"projects,omitempty"`
	// Input variables. Remote ones that are not listed are deleted.
	TerraformVariables v1alpha2.Variables `json:"terraformVariables,omitempty"`
	// Environment variables of runs. Remote ones that are not listed are deleted.
	EnvironmentVariables v1alpha2.Variables `json:"environmentVariables,omitempty"`
	// What to do when a set of this name exists: never (the default) refuses, safe takes it over if
	// that deletes nothing from it, force takes it over regardless.
	AdoptionPolicy v1alpha2.AdoptionPolicy `json:"adoptionPolicy,omitempty"`
	// Whether deleting this object deletes the set.
	// +kubebuilder:validation:Enum=retain;destroy
	// +kubebuilder:default=retain
	DeletionPolicy v1alpha2.DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// VariableSetStatus is what the operator last saw and did.
type VariableSetStatus struct {
	v1alpha2.ObjectStatus `json:",inline"`

	// ID of the remote set.
	ID string `json:"id,omitempty"`
	// Variables as last written.
	Variables []v1alpha2.VariableStatus `json:"variables,omitempty"`
}

// Connection returns the organization and the token.
func (s *VariableSet) Connection() v1alpha2.Connection { return s.Spec.Connection }

// ObjectStatus returns the part of the status that every kind has.
func (s *VariableSet) ObjectStatus() *v1alpha2.ObjectStatus { return &s.Status.ObjectStatus }
