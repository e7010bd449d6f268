package v1alpha1

import (
	"cmp"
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

// AnnotationAcceptsTeamsFrom is on a namespace. It names the namespace whose Teams may put their tokens there.
const AnnotationAcceptsTeamsFrom = "loam.dev/accepts-teams-from"

// TeamSpec is the team as it should be.
// +kubebuilder:validation:XValidation:rule="(self.access == 'custom') == has(self.custom)",message="custom must be set exactly when access is custom"
type TeamSpec struct {
	v1alpha2.Connection `json:",inline"`

	// Name of the remote team, instead of this object's.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name,omitempty"`
	// The team's project, which this object owns. Unset, it has the team's name.
	Project *TeamProject `json:"project,omitempty"`
	// What the team may do in its project: a fixed set of permissions, or custom.
	// +kubebuilder:validation:Enum=admin;custom;maintain;read;write
	// +kubebuilder:default=read
	Access string `json:"access,omitempty"`
	// The permissions when access is custom.
	Custom *v1alpha2.CustomProjectPermissions `json:"custom,omitempty"`
	// Other teams that may use the project. Access that is not listed is revoked.
	// +kubebuilder:validation:MaxItems=256
	TeamAccess []v1alpha2.ProjectTeamAccess `json:"teamAccess,omitempty"`
	// Email addresses. Whoever is not in the organization is invited, and whoever is not listed leaves the team.
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:Pattern=`^[^@\s,]+@[^@\s,]+$`
	// +listType=set
	Members []string `json:"members,omitempty"`
	// Groups of the identity provider whose members get the same access. Each has a remote team of its own.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MinLength=1
	// +listType=set
	SSOGroups []string `json:"ssoGroups,omitempty"`
	// The namespaces whose instances of Offerings run in the team's project. Unset, that of tokenSecret, or else the one that
	// has this object's name.
	// +kubebuilder:validation:MinItems=1
	// +listType=set
	Namespaces []string `json:"namespaces,omitempty"`
	// A Secret to keep a token of the team in, under the key token.
	TokenSecret *TeamTokenSecret `json:"tokenSecret,omitempty"`
	// What to do when a project or a team of these names exists: never (the default) refuses, safe takes it over if nobody
	// loses access by that, force takes it over regardless.
	AdoptionPolicy v1alpha2.AdoptionPolicy `json:"adoptionPolicy,omitempty"`
	// What deleting this object does: retain leaves everything, soft deletes the project once it is empty, and then the
	// teams and the Secret.
	// +kubebuilder:validation:Enum=retain;soft
	// +kubebuilder:default=retain
	DeletionPolicy v1alpha2.DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// TeamProject names a team's project.
type TeamProject struct {
	// Name of the remote project.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// TeamTokenSecret says where a team's token goes.
type TeamTokenSecret struct {
	SecretLocation `json:",inline"`

	// How old a token gets before another replaces it, such as 720h.
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}[hms]){1,3}$') && duration(self) >= duration('1h') && duration(self) <= duration('8784h')",message="write a time from 1h to 8784h, such as 720h"
	// +kubebuilder:default="720h"
	RotateEvery metav1.Duration `json:"rotateEvery,omitzero,omitempty"`
}

// SecretLocation names a Secret in any namespace.
type SecretLocation struct {
	// Namespace of the Secret.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`
	// Name of the Secret.
	Name v1alpha2.ObjectName `json:"name"`
}

// TeamStatus is what the operator last saw and did.
type TeamStatus struct {
	v1alpha2.ObjectStatus `json:",inline"`

	// ID of the remote team.
	ID string `json:"id,omitempty"`
	// ID of its project.
	ProjectID string `json:"projectID,omitempty"`
	// The remote team, and those of its groups.
	Teams []RemoteTeam `json:"teams,omitempty"`
	// The Secret that has been given a token.
	TokenSecret *SecretLocation `json:"tokenSecret,omitempty"`
	// When that token is replaced.
	NextRotation *metav1.Time `json:"nextRotation,omitempty"`
}

// RemoteTeam is a team that a Team keeps.
type RemoteTeam struct {
	// Its name.
	Name string `json:"name"`
	// Its ID. It has none while it is being created.
	ID string `json:"id,omitempty"`
	// The group that it stands for.
	SSOGroup string `json:"ssoGroup,omitempty"`
}

// Connection returns the organization and the token.
func (t *Team) Connection() v1alpha2.Connection { return t.Spec.Connection }

// ObjectStatus returns the part of the status that every kind has.
func (t *Team) ObjectStatus() *v1alpha2.ObjectStatus { return &t.Status.ObjectStatus }

// TeamName returns the name of the remote team.
func (t *Team) TeamName() string { return cmp.Or(t.Spec.Name, t.Name) }

// ProjectName returns the name of the remote project.
func (t *Team) ProjectName() string {
	if t.Spec.Project != nil {
		return t.Spec.Project.Name
	}
	return t.TeamName()
}

// Namespaces returns the namespaces that are the team's.
func (t *Team) Namespaces() []string {
	switch {
	case len(t.Spec.Namespaces) > 0:
		return slices.Clone(t.Spec.Namespaces)
	case t.Spec.TokenSecret != nil:
		return []string{t.Spec.TokenSecret.Namespace}
	}
	return []string{t.Name}
}
