package v1alpha2

// TeamAccess is what one team may do in a workspace.
type TeamAccess struct {
	// The team.
	Team TeamRef `json:"team"`
	// A fixed set of permissions, or custom.
	// +kubebuilder:validation:Pattern=`^(admin|custom|plan|read|write)$`
	Access string `json:"access"`
	// The permissions while access is custom.
	Custom *CustomPermissions `json:"custom,omitempty"`
}

// CustomPermissions lists a team's permissions in a workspace one by one.
type CustomPermissions struct {
	// What the team may do with runs.
	// +kubebuilder:validation:Pattern=`^(apply|plan|read)$`
	// +kubebuilder:default=read
	Runs string `json:"runs,omitempty"`
	// Attach and detach run tasks.
	RunTasks bool `json:"runTasks,omitempty"`
	// Access to Sentinel mocks.
	// +kubebuilder:validation:Pattern=`^(none|read)$`
	// +kubebuilder:default=none
	Sentinel string `json:"sentinel,omitempty"`
	// Access to state.
	// +kubebuilder:validation:Pattern=`^(none|read|read-outputs|write)$`
	// +kubebuilder:default=none
	StateVersions string `json:"stateVersions,omitempty"`
	// Access to variables.
	// +kubebuilder:validation:Pattern=`^(none|read|write)$`
	// +kubebuilder:default=none
	Variables string `json:"variables,omitempty"`
	// Lock and unlock the workspace.
	// +kubebuilder:default=false
	WorkspaceLocking bool `json:"workspaceLocking,omitempty"`
}
