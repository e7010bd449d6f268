package v1alpha2

// Notification reports on a workspace's runs to somewhere else.
// +kubebuilder:validation:XValidation:rule="(self.type == 'email') == (has(self.emailAddresses) || has(self.emailUsers))",message="type email needs emailAddresses or emailUsers, and no other type takes them"
// +kubebuilder:validation:XValidation:rule="(self.type == 'email') != has(self.url)",message="type email takes no url, and every other type needs one"
// +kubebuilder:validation:XValidation:rule="(self.type == 'generic') == has(self.token)",message="type generic needs a token, and no other type takes one"
type Notification struct {
	// Name of the notification.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Kind of destination.
	// +kubebuilder:validation:Enum=email;generic;microsoft-teams;slack
	Type string `json:"type"`
	// Whether anything is sent.
	// +kubebuilder:default=true
	Enabled *bool `json:"enabled,omitempty"`
	// Address of the webhook.
	// +kubebuilder:validation:Pattern=`^https?://.*`
	URL string `json:"url,omitempty"`
	// Key with which a generic webhook's requests are signed.
	// +kubebuilder:validation:MinLength=1
	Token string `json:"token,omitempty"`
	// What to report.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Enum="run:applying";"assessment:check_failure";"run:completed";"run:created";"assessment:drifted";"run:errored";"assessment:failed";"run:needs_attention";"run:planning"
	Triggers []string `json:"triggers,omitempty"`
	// Addresses to write to. HCP Terraform does not take these.
	// +kubebuilder:validation:MinItems=1
	EmailAddresses []string `json:"emailAddresses,omitempty"`
	// Members of the organization to write to, by their addresses.
	// +kubebuilder:validation:MinItems=1
	EmailUsers []string `json:"emailUsers,omitempty"`
}
