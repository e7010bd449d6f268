package v1alpha2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ConditionTargetsFound is false when an entry of an AgentPool's targetWorkspaces matches none of its workspaces.
const ConditionTargetsFound = "TargetsFound"

// AgentPool manages an agent pool, its tokens, and a Deployment of agents that can follow the demand.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="app.terraform.io/crd-schema-version=v25.4.0"
// +kubebuilder:printcolumn:name="Pool ID",type=string,JSONPath=`.status.agentPoolID`
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=`.status.autoscaling.desiredReplicas`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type AgentPool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   AgentPoolSpec   `json:"spec"`
	Status AgentPoolStatus `json:"status,omitzero,omitempty"`
}

// AgentPoolList is a list of AgentPools.
// +kubebuilder:object:root=true
type AgentPoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AgentPool `json:"items"`
}

// AgentPoolSpec is the pool as it should be.
type AgentPoolSpec struct {
	Connection `json:",inline"`

	// Name of the remote agent pool.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Whether every workspace of the organization may use the pool. Unset, it is false if projects or workspaces are allowed.
	OrganizationScoped *bool `json:"organizationScoped,omitempty"`
	// Projects whose workspaces and Stacks may use the pool.
	// +kubebuilder:validation:MinItems=1
	AllowedProjects []ProjectRef `json:"allowedProjects,omitempty"`
	// Workspaces that may use the pool.
	// +kubebuilder:validation:MinItems=1
	AllowedWorkspaces []WorkspaceRef `json:"allowedWorkspaces,omitempty"`
	// Workspaces that may not use the pool, whatever else allows them.
	ExcludedWorkspaces []WorkspaceRef `json:"excludedWorkspaces,omitempty"`
	// Tokens to keep in the Secret NAME-agent-pool. The pool's other tokens are revoked, unless an AgentToken owns them.
	AgentTokens WantedTokens `json:"agentTokens,omitempty"`
	// The agents to run, as the Deployment agents-of-NAME. An empty object gives one default agent.
	AgentDeployment *AgentDeployment `json:"agentDeployment,omitempty"`
	// Makes the Deployment's replicas follow the pool's runs.
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`
	// What to do when a pool of this name exists: never (the default) refuses, safe takes it over
	// if that revokes no token, force takes it over regardless.
	AdoptionPolicy AdoptionPolicy `json:"adoptionPolicy,omitempty"`
	// What deleting this object does: retain leaves the pool, destroy deletes it once no workspace uses it.
	// +kubebuilder:validation:Enum=retain;destroy
	// +kubebuilder:default=retain
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// AgentDeployment describes a pool's Pods.
type AgentDeployment struct {
	// Number of agents, 1 by default. With autoscaling, that decides instead.
	Replicas *int32 `json:"replicas,omitempty"`
	// The Pods' spec. A container without an image gets the agent that suits the server.
	Spec *corev1.PodSpec `json:"spec,omitempty"`
	// Labels of the Pods.
	// +kubebuilder:validation:XValidation:rule="self.all(k, k != '' && self[k] != '')",message="keys and values must not be empty"
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations of the Pods.
	// +kubebuilder:validation:XValidation:rule="self.all(k, k != '' && self[k] != '')",message="keys and values must not be empty"
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Autoscaling bounds the number of agents and paces its changes.
// +kubebuilder:validation:XValidation:rule="self.minReplicas <= self.maxReplicas",message="minReplicas must not be above maxReplicas"
// +kubebuilder:validation:XValidation:rule="self.minReplicas >= 0",message="minReplicas must not be negative"
type Autoscaling struct {
	// Number of agents when there is no demand.
	MinReplicas int32 `json:"minReplicas"`
	// Most agents that demand can call for.
	MaxReplicas int32 `json:"maxReplicas"`
	// Workspaces of the pool whose runs count as demand. Unset, all of them do.
	TargetWorkspaces []TargetWorkspace `json:"targetWorkspaces,omitempty"`
	// Seconds from the last change of replicas until the pool may shrink.
	// +kubebuilder:default=300
	CooldownPeriodSeconds *int32 `json:"cooldownPeriodSeconds,omitempty"`
	// A cooldown for each direction.
	CooldownPeriod *CooldownPeriod `json:"cooldownPeriod,omitempty"`
}

// TargetWorkspace selects workspaces.
type TargetWorkspace struct {
	// ID of a workspace.
	ID string `json:"id,omitempty"`
	// Name of a workspace.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name,omitempty"`
	// A name with * at its start, its end or both.
	// +kubebuilder:validation:MinLength=1
	WildcardName string `json:"wildcardName,omitempty"`
}

// CooldownPeriod holds the waits that follow a change of replicas.
type CooldownPeriod struct {
	// Seconds until the pool may grow. Unset, it grows at once.
	ScaleUpSeconds *int32 `json:"scaleUpSeconds,omitempty"`
	// Seconds until the pool may shrink, in place of cooldownPeriodSeconds.
	ScaleDownSeconds *int32 `json:"scaleDownSeconds,omitempty"`
}

// AgentPoolStatus is what the operator last saw.
type AgentPoolStatus struct {
	ObjectStatus `json:",inline"`

	// ID of the remote agent pool.
	AgentPoolID string `json:"agentPoolID"`
	// True while the pool's scope comes from the spec.
	Scoped bool `json:"scoped,omitempty"`
	// The names under which projects and workspaces were allowed, by their IDs. One that is renamed stays allowed.
	Allowed map[string]string `json:"allowed,omitempty"`
	// The names under which workspaces were excluded, by their IDs. One that is renamed stays excluded.
	Excluded map[string]string `json:"excluded,omitempty"`
	// The tokens in the Secret.
	AgentTokens []PoolToken `json:"agentTokens,omitempty"`
	// Name of the agents' Deployment.
	AgentDeploymentName string `json:"agentDeploymentName,omitempty"`
	// The first 100 connected agents that run with `--sandbox=off`, by name. Their runs can read the pool's token. Only on loam's server.
	UnsandboxedAgents []string `json:"unsandboxedAgents,omitempty"`
	// The last decision of autoscaling.
	Autoscaling *AutoscalingStatus `json:"autoscaling,omitempty"`
}

// AutoscalingStatus is the last decision of autoscaling.
type AutoscalingStatus struct {
	// Replicas that the Deployment was given.
	DesiredReplicas *int32 `json:"desiredReplicas,omitempty"`
	// When the replicas last changed. Cooldowns count from then.
	LastScalingEvent *metav1.Time `json:"lastScalingEvent,omitempty"`
}

// Connection returns the organization and the token.
func (p *AgentPool) Connection() Connection { return p.Spec.Connection }

// ObjectStatus returns the part of the status that every kind has.
func (p *AgentPool) ObjectStatus() *ObjectStatus { return &p.Status.ObjectStatus }
