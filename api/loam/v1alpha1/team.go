package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/loam-iac/loam/api/v1alpha2"
)

// Team onboards a team: its project, its access, its members and its token.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Team ID",type=string,JSONPath=`.status.id`
// +kubebuilder:printcolumn:name="Project ID",type=string,JSONPath=`.status.projectID`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Team struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   TeamSpec   `json:"spec"`
	Status TeamStatus `json:"status,omitzero,omitempty"`
}

// TeamList is a list of Teams.
// +kubebuilder:object:root=true
type TeamList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Team `json:"items"`
}

// TeamSpec is the team as it should be.
type TeamSpec struct {
	v1alpha2.Connection `json:",inline"`

	// The namespaces whose instances of Offerings run in the team's project. Unset, the one that has this object's name.
	// +kubebuilder:validation:MinItems=1
	// +listType=set
	Namespaces []string `json:"namespaces,omitempty"`
}

// TeamStatus is what the operator last saw and did.
type TeamStatus struct {
	v1alpha2.ObjectStatus `json:",inline"`

	// ID of the remote team.
	ID string `json:"id,omitempty"`
	// ID of its project.
	ProjectID string `json:"projectID,omitempty"`
}

// Connection returns the organization and the token.
func (t *Team) Connection() v1alpha2.Connection { return t.Spec.Connection }

// ObjectStatus returns the part of the status that every kind has.
func (t *Team) ObjectStatus() *v1alpha2.ObjectStatus { return &t.Status.ObjectStatus }

// Namespaces returns the namespaces that are the team's.
func (t *Team) Namespaces() []string {
	if len(t.Spec.Namespaces) > 0 {
		return slices.Clone(t.Spec.Namespaces)
	}
	return []string{t.Name}
}
