package v1alpha2

// The references differ only in the form of their IDs, which a schema can state only per type.

// WorkspaceRef names a remote workspace by ID or by name.
// +kubebuilder:validation:XValidation:rule="has(self.id) != has(self.name)",message="set exactly one of id and name"
type WorkspaceRef struct {
	// ID of the workspace.
	// +kubebuilder:validation:Pattern=`^ws-[a-zA-Z0-9]+$`
	ID string `json:"id,omitempty"`
	// Name of the workspace.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name,omitempty"`
}

// ProjectRef names a project by ID or by name.
// +kubebuilder:validation:XValidation:rule="has(self.id) != has(self.name)",message="set exactly one of id and name"
type ProjectRef struct {
	// ID of the project.
	// +kubebuilder:validation:Pattern=`^prj-[a-zA-Z0-9]+$`
	ID string `json:"id,omitempty"`
	// Name of the project.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name,omitempty"`
}

// TeamRef names a team by ID or by name.
// +kubebuilder:validation:XValidation:rule="has(self.id) != has(self.name)",message="set exactly one of id and name"
type TeamRef struct {
	// ID of the team.
	// +kubebuilder:validation:Pattern=`^team-[a-zA-Z0-9]+$`
	ID string `json:"id,omitempty"`
	// Name of the team.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name,omitempty"`
}

// AgentPoolRef names an agent pool by ID or by name.
// +kubebuilder:validation:XValidation:rule="has(self.id) != has(self.name)",message="set exactly one of id and name"
type AgentPoolRef struct {
	// ID of the agent pool.
	// +kubebuilder:validation:Pattern=`^apool-[a-zA-Z0-9]+$`
	ID string `json:"id,omitempty"`
	// Name of the agent pool.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name,omitempty"`
}

// SSHKeyRef names an SSH key by ID or by name.
// +kubebuilder:validation:XValidation:rule="has(self.id) != has(self.name)",message="set exactly one of id and name"
type SSHKeyRef struct {
	// ID of the SSH key.
	// +kubebuilder:validation:Pattern=`^sshkey-[a-zA-Z0-9]+$`
	ID string `json:"id,omitempty"`
	// Name of the SSH key.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name,omitempty"`
}

// RunTaskRef names a run task by ID or by name.
// +kubebuilder:validation:XValidation:rule="has(self.id) != has(self.name)",message="set exactly one of id and name"
type RunTaskRef struct {
	// ID of the run task.
	// +kubebuilder:validation:Pattern=`^task-[a-zA-Z0-9]+$`
	ID string `json:"id,omitempty"`
	// Name of the run task.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name,omitempty"`
}

// VariableSetRef names a variable set by ID or by name.
// +kubebuilder:validation:XValidation:rule="has(self.id) != has(self.name)",message="set exactly one of id and name"
type VariableSetRef struct {
	// ID of the variable set.
	// +kubebuilder:validation:Pattern=`varset-[a-zA-Z0-9]+$`
	ID string `json:"id,omitempty"`
	// Name of the variable set.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name,omitempty"`
}
