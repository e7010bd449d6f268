package v1alpha2

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Module runs one module in a remote workspace and publishes its outputs.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="app.terraform.io/crd-schema-version=v25.4.0"
// +kubebuilder:printcolumn:name="CV Status",type=string,JSONPath=`.status.configurationVersion.status`
// +kubebuilder:printcolumn:name="Run Status",type=string,JSONPath=`.status.run.status`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Run ID",type=string,priority=1,JSONPath=`.status.run.id`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Module struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ModuleSpec   `json:"spec"`
	Status ModuleStatus `json:"status,omitzero,omitempty"`
}

// ModuleList is a list of Modules.
// +kubebuilder:object:root=true
type ModuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Module `json:"items"`
}

// ModuleSpec says which module to run, where, and with what.
// +kubebuilder:validation:XValidation:rule="!has(self.managedWorkspace) || has(self.workspace.name)",message="managedWorkspace needs workspace.name"
// +kubebuilder:validation:XValidation:rule="!has(self.managedWorkspace) || !has(self.managedWorkspace.versionControl)",message="a Module uploads its own configuration, so managedWorkspace takes no versionControl"
// +kubebuilder:validation:XValidation:rule="!has(self.managedWorkspace) || self.managedWorkspace.allowDestroyPlan || (self.deletionPolicy != 'destroy' && !self.destroyOnDeletion)",message="destroying on deletion needs managedWorkspace.allowDestroyPlan"
// +kubebuilder:validation:XValidation:rule="has(self.managedWorkspace) || !has(self.variables) || self.variables.all(v, !has(v.sensitive) || !v.sensitive)",message="a sensitive variable needs managedWorkspace"
type ModuleSpec struct {
	Connection `json:",inline"`

	// The module to run.
	Module ModuleSource `json:"module"`
	// The remote workspace to run it in.
	Workspace WorkspaceRef `json:"workspace"`
	// Makes the Module own that workspace: it keeps a Workspace object of its own name, with these settings.
	ManagedWorkspace *WorkspaceSettings `json:"managedWorkspace,omitempty"`
	// Label of the module block, and so part of every resource's address. Changing it replaces them all.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:default=this
	Name string `json:"name,omitempty"`
	// Inputs of the module.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1024
	Variables []ModuleVariable `json:"variables,omitempty"`
	// Settings of providers, by NAME or NAME.ALIAS. The module gets each under that same name. Values are literal.
	// +kubebuilder:validation:MaxProperties=256
	Providers map[string]runtime.RawExtension `json:"providers,omitempty"`
	// The address of each provider outside the namespace hashicorp that providers has settings for, by NAME.
	// +kubebuilder:validation:MaxProperties=256
	ProviderSources map[string]string `json:"providerSources,omitempty"`
	// Outputs of the module to publish.
	// +kubebuilder:validation:MinItems=1
	Outputs []ModuleOutput `json:"outputs,omitempty"`
	// Existing objects to take into the state instead of creating them. One that is there already is left alone.
	// +kubebuilder:validation:MaxItems=1024
	Imports []ModuleImport `json:"imports,omitempty"`
	// Name of the ConfigMap and the Secret that get the outputs, instead of NAME-module-outputs.
	OutputsName ObjectName `json:"outputsName,omitempty"`
	// Repeat a run that errored.
	Retry *RetryPolicy `json:"retry,omitempty"`
	// Change this to any new text, such as the time, to fetch the module anew and run again.
	// +kubebuilder:validation:MinLength=1
	RestartedAt string `json:"restartedAt,omitempty"`
	// The older way to say deletionPolicy: destroy.
	// +kubebuilder:default=false
	DestroyOnDeletion bool `json:"destroyOnDeletion,omitempty"`
	// Whether deleting this object destroys the infrastructure.
	// +kubebuilder:validation:Enum=retain;destroy
	// +kubebuilder:default=retain
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// ModuleSource locates a module.
type ModuleSource struct {
	// Any source that a module block takes.
	// +kubebuilder:validation:MinLength=1
	Source string `json:"source"`
	// Version constraint, for a module from a registry.
	// +kubebuilder:validation:MinLength=1
	Version string `json:"version,omitempty"`
}

// ModuleVariable is an input. Without value and valueFrom, it takes the workspace's variable of that name.
// +kubebuilder:validation:XValidation:rule="!has(self.value) || !has(self.valueFrom)",message="set at most one of value and valueFrom"
// +kubebuilder:validation:XValidation:rule="has(self.value) || has(self.valueFrom) || (!has(self.hcl) && !has(self.sensitive))",message="hcl and sensitive need value or valueFrom"
type ModuleVariable struct {
	// Name of the input.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// The value itself.
	// +kubebuilder:validation:MinLength=1
	Value string `json:"value,omitempty"`
	// Where to read the value.
	ValueFrom *ValueFrom `json:"valueFrom,omitempty"`
	// Read the value as an HCL expression instead of a string.
	HCL bool `json:"hcl,omitempty"`
	// Store the value so that it cannot be read back. Needs managedWorkspace.
	Sensitive bool `json:"sensitive,omitempty"`
}

// ModuleOutput is an output to publish.
type ModuleOutput struct {
	// Name of the output.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// The module's own name for it, if that differs.
	// +kubebuilder:validation:MinLength=1
	From string `json:"from,omitempty"`
	// Write it to the Secret instead of the ConfigMap.
	// +kubebuilder:default=false
	Sensitive bool `json:"sensitive,omitempty"`
}

// ModuleImport is an existing object, and the resource that it belongs to.
type ModuleImport struct {
	// Address of the resource within the module, such as aws_instance.web[0].
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	To string `json:"to"`
	// The object's ID, in the form that its provider imports.
	// +kubebuilder:validation:MinLength=1
	ID string `json:"id"`
}

// ModuleStatus is what the operator last saw and did.
type ModuleStatus struct {
	ObjectStatus `json:",inline"`
	RunLedger    `json:",inline"`

	// ID of the remote workspace.
	WorkspaceID string `json:"workspaceID"`
	// The generated configuration as last uploaded.
	ConfigurationVersion *ConfigurationVersionStatus `json:"configurationVersion,omitempty"`
	// The latest run of that configuration.
	Run *RunStatus `json:"run,omitempty"`
	// The code that was last applied. Only loam's server tells.
	Module *AppliedModule `json:"module,omitempty"`
	// The run after which the outputs were last published.
	Output *OutputStatus `json:"output,omitempty"`
	// Where the outputs are.
	Outputs *OutputsStatus `json:"outputs,omitempty"`
}

// HasRun is false while the module has made nothing that could be destroyed.
func (s *ModuleStatus) HasRun() bool {
	return s.WorkspaceID != "" && (s.Run != nil || s.PendingRun != nil || s.Output != nil || s.DestroyRunID != "")
}

// AppliedModule is what a module's source and version came to.
type AppliedModule struct {
	// ID of the run that applied it.
	RunID string `json:"runID"`
	// The exact version, of a module from a registry.
	Version string `json:"version,omitempty"`
	// The commit, of a module from Git.
	Commit string `json:"commit,omitempty"`
}

// ConfigurationVersionStatus describes an upload.
type ConfigurationVersionStatus struct {
	// ID of the configuration version.
	ID string `json:"id"`
	// Its status, as the API names it.
	Status string `json:"status"`
	// Identifies the generation and the inputs that it was made from.
	Revision string `json:"revision,omitempty"`
}

// OutputStatus names the run that published outputs.
type OutputStatus struct {
	// ID of the run.
	RunID string `json:"runID"`
}

// Connection returns the organization and the token.
func (m *Module) Connection() Connection { return m.Spec.Connection }

// ObjectStatus returns the part of the status that every kind has.
func (m *Module) ObjectStatus() *ObjectStatus { return &m.Status.ObjectStatus }

// OutputsName returns the name of the ConfigMap and the Secret that get the outputs.
func (m *Module) OutputsName() string {
	return cmp.Or(string(m.Spec.OutputsName), DerivedName("", m.Name, "-module-outputs"))
}

// Destroys reports whether deleting the Module destroys its infrastructure.
func (m *Module) Destroys() bool {
	return m.Spec.DestroyOnDeletion || m.Spec.DeletionPolicy == DeletionDestroy
}
