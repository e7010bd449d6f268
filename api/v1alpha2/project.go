package v1alpha2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Project manages a project and the teams that may use it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="app.terraform.io/crd-schema-version=v25.4.0"
// +kubebuilder:printcolumn:name="Project Name",type=string,JSONPath=`.status.name`
// +kubebuilder:printcolumn:name="Project ID",type=string,JSONPath=`.status.id`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Project struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ProjectSpec   `json:"spec"`
	Status ProjectStatus `json:"status,omitzero,omitempty"`
}

// ProjectList is a list of Projects.
// +kubebuilder:object:root=true
type ProjectList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Project `json:"items"`
}

// ProjectSpec is the project as it should be.
type ProjectSpec struct {
	Connection `json:",inline"`

	// Name of the remote project.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Teams that may use the project. Access that is not listed is revoked.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.team == b.team))",message="each team may be listed once"
	TeamAccess []ProjectTeamAccess `json:"teamAccess,omitempty"`
	// What to do when a project of this name exists: never (the default) refuses, safe takes it over
	// if that revokes no team's access, force takes it over regardless.
	AdoptionPolicy AdoptionPolicy `json:"adoptionPolicy,omitempty"`
	// What deleting this object does: retain leaves the project, soft deletes it once it is empty.
	// +kubebuilder:validation:Enum=retain;soft
	// +kubebuilder:default=retain
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// ProjectTeamAccess is what one team may do in a project and its workspaces.
// +kubebuilder:validation:XValidation:rule="(self.access == 'custom') == has(self.custom)",message="custom must be set exactly when access is custom"
type ProjectTeamAccess struct {
	// The team.
	Team TeamRef `json:"team"`
	// A fixed set of permissions, or custom.
	// +kubebuilder:validation:Enum=admin;custom;maintain;read;write
	Access string `json:"access"`
	// The permissions when access is custom.
	Custom *CustomProjectPermissions `json:"custom,omitempty"`
}

// CustomProjectPermissions lists a team's permissions in a project one by one.
type CustomProjectPermissions struct {
	// What the team may do with the project itself.
	// +kubebuilder:validation:Enum=delete;read;update
	// +kubebuilder:default=read
	ProjectAccess string `json:"projectAccess,omitempty"`
	// Access to the project's list of teams.
	// +kubebuilder:validation:Enum=manage;none;read
	// +kubebuilder:default=none
	TeamManagement string `json:"teamManagement,omitempty"`
	// Create workspaces.
	// +kubebuilder:default=false
	CreateWorkspace bool `json:"createWorkspace,omitempty"`
	// Delete workspaces.
	// +kubebuilder:default=false
	DeleteWorkspace bool `json:"deleteWorkspace,omitempty"`
	// Move workspaces between projects.
	// +kubebuilder:default=false
	MoveWorkspace bool `json:"moveWorkspace,omitempty"`
	// Lock and unlock workspaces.
	// +kubebuilder:default=false
	LockWorkspace bool `json:"lockWorkspace,omitempty"`
	// What the team may do with runs.
	// +kubebuilder:validation:Enum=apply;plan;read
	// +kubebuilder:default=read
	Runs string `json:"runs,omitempty"`
	// Attach and detach run tasks.
	RunTasks bool `json:"runTasks,omitempty"`
	// Access to Sentinel mocks.
	// +kubebuilder:validation:Enum=none;read
	// +kubebuilder:default=none
	SentinelMocks string `json:"sentinelMocks,omitempty"`
	// Access to state.
	// +kubebuilder:validation:Enum=none;read;read-outputs;write
	// +kubebuilder:default=none
	StateVersions string `json:"stateVersions,omitempty"`
	// Access to variables.
	// +kubebuilder:validation:Enum=none;read;write
	// +kubebuilder:default=none
	Variables string `json:"variables,omitempty"`
}

// ProjectStatus is what the operator last saw.
type ProjectStatus struct {
	ObjectStatus `json:",inline"`

	// ID of the remote project.
	ID string `json:"id"`
	// Name of the remote project.
	Name string `json:"name"`
}

// Connection returns the organization and the token.
func (p *Project) Connection() Connection { return p.Spec.Connection }

// ObjectStatus returns the part of the status that every kind has.
func (p *Project) ObjectStatus() *ObjectStatus { return &p.Status.ObjectStatus }
