package v1alpha2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RunsCollector exports the number of an agent pool's unfinished runs among the operator's metrics.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="app.terraform.io/crd-schema-version=v25.11.0"
// +kubebuilder:printcolumn:name="Pool ID",type=string,JSONPath=`.status.agentPool.id`
// +kubebuilder:printcolumn:name="Pool Name",type=string,JSONPath=`.status.agentPool.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type RunsCollector struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   RunsCollectorSpec   `json:"spec"`
	Status RunsCollectorStatus `json:"status,omitzero,omitempty"`
}

// RunsCollectorList is a list of RunsCollectors.
// +kubebuilder:object:root=true
type RunsCollectorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RunsCollector `json:"items"`
}

// RunsCollectorSpec says whose runs to count.
type RunsCollectorSpec struct {
	Connection `json:",inline"`

	// The pool whose runs are counted.
	AgentPool AgentPoolRef `json:"agentPool"`
}

// RunsCollectorStatus is what the operator last saw.
type RunsCollectorStatus struct {
	ObjectStatus `json:",inline"`

	// The pool that spec.agentPool names.
	AgentPool *ObservedAgentPool `json:"agentPool,omitempty"`
}

// Connection returns the organization and the token.
func (c *RunsCollector) Connection() Connection { return c.Spec.Connection }

// ObjectStatus returns the part of the status that every kind has.
func (c *RunsCollector) ObjectStatus() *ObjectStatus { return &c.Status.ObjectStatus }
