package v1alpha2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AgentToken keeps tokens of an existing agent pool in a Secret.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="app.terraform.io/crd-schema-version=v25.11.0"
// +kubebuilder:printcolumn:name="Pool Name",type=string,JSONPath=`.status.agentPool.name`
// +kubebuilder:printcolumn:name="Pool ID",type=string,JSONPath=`.status.agentPool.id`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type AgentToken struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   AgentTokenSpec   `json:"spec"`
	Status AgentTokenStatus `json:"status,omitzero,omitempty"`
}

// AgentTokenList is a list of AgentTokens.
// +kubebuilder:object:root=true
type AgentTokenList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AgentToken `json:"items"`
}

// ManagementPolicy says what becomes of a pool's other tokens.
// +kubebuilder:validation:Enum=merge;owner
type ManagementPolicy string

// The management policies.
const (
	ManagementMerge ManagementPolicy = "merge"
	ManagementOwner ManagementPolicy = "owner"
)

// AgentTokenSpec lists the tokens that should exist.
type AgentTokenSpec struct {
	Connection `json:",inline"`

	// The pool that the tokens are for.
	AgentPool AgentPoolRef `json:"agentPool"`
	// Tokens to keep in the Secret.
	AgentTokens WantedTokens `json:"agentTokens"`
	// Name of the Secret, which gets one key for each token.
	// +kubebuilder:validation:MinLength=1
	SecretName string `json:"secretName"`
	// What becomes of the pool's other tokens: merge leaves them, owner revokes those that no other object owns.
	// +kubebuilder:default=merge
	ManagementPolicy ManagementPolicy `json:"managementPolicy,omitempty"`
	// What deleting this object does: retain leaves the tokens and the Secret, destroy revokes the tokens.
	// +kubebuilder:validation:Enum=retain;destroy
	// +kubebuilder:default=retain
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// WantedTokens are the tokens that a spec asks for.
// +kubebuilder:validation:MinItems=1
// +kubebuilder:validation:MaxItems=256
// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",message="each name may be listed once"
// +kubebuilder:validation:XValidation:rule="self.all(t, !has(t.id) && !has(t.createdAt) && !has(t.lastUsedAt))",message="set only name; id, createdAt and lastUsedAt belong to the status"
type WantedTokens []PoolToken

// PoolToken is one token of an agent pool.
type PoolToken struct {
	// The token's key in the Secret, and its remote description.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// ID of the token. In the status only, and absent while the token is being made.
	// +kubebuilder:validation:Pattern=`^at-[a-zA-Z0-9]+$`
	ID string `json:"id,omitempty"`
	// When the token was made, in seconds since 1970. In the status only.
	CreatedAt int64 `json:"createdAt,omitempty"`
	// When the token was last used, in seconds since 1970. In the status only.
	LastUsedAt int64 `json:"lastUsedAt,omitempty"`
}

// AgentTokenStatus is what the operator last saw.
type AgentTokenStatus struct {
	ObjectStatus `json:",inline"`

	// The pool that spec.agentPool names.
	AgentPool *ObservedAgentPool `json:"agentPool,omitempty"`
	// The tokens in the Secret.
	AgentTokens []PoolToken `json:"agentTokens,omitempty"`
}

// ObservedAgentPool is an agent pool as the server has it.
type ObservedAgentPool struct {
	// ID of the agent pool.
	// +kubebuilder:validation:Pattern=`^apool-[a-zA-Z0-9]+$`
	ID string `json:"id,omitempty"`
	// Name of the agent pool.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name,omitempty"`
}

// Connection returns the organization and the token.
func (t *AgentToken) Connection() Connection { return t.Spec.Connection }

// ObjectStatus returns the part of the status that every kind has.
func (t *AgentToken) ObjectStatus() *ObjectStatus { return &t.Status.ObjectStatus }
