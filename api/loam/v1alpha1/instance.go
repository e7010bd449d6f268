package v1alpha1

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/loam-iac/loam/api/v1alpha2"
)

// LabelOffering is on the CRD of each kind that an Offering serves. Its value is the LabelValue of the Offering's name.
const LabelOffering = "loam.dev/offering"

// The fields of an instance's spec that are not inputs of its module.
const (
	// FieldValuesFrom maps names of inputs to a ValueSource each.
	FieldValuesFrom = "valuesFrom"
	// FieldRestartedAt is text. A change of it runs the instance again.
	FieldRestartedAt = "restartedAt"
	// FieldDeletionPolicy can only be retain.
	FieldDeletionPolicy = "deletionPolicy"
)

// InstanceSpec has the inputs under the module's names for them, and the three fields above. A sensitive input is a SecretInput.
type InstanceSpec map[string]apiextensionsv1.JSON

// SecretInput is the value of a sensitive input.
type SecretInput struct {
	SecretKeyRef KeyRef `json:"secretKeyRef"`
}

// ValueSource locates an input's value in the instance's namespace. Exactly one field is set.
type ValueSource struct {
	ConfigMapKeyRef *KeyRef    `json:"configMapKeyRef,omitempty"`
	OutputRef       *OutputRef `json:"outputRef,omitempty"`
}

// KeyRef is a key of a Secret or a ConfigMap.
type KeyRef struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

// OutputRef names an output of another instance, or of a Module.
type OutputRef struct {
	// Kind is Module, one of the same group as in Network, or one of another as in Network.platform.example.com.
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Output string `json:"output"`
}

// InstanceOutputsName returns the name of the ConfigMap and the Secret that get an instance's outputs.
func InstanceOutputsName(kind, name string) string {
	return v1alpha2.DerivedName("", name, "-"+strings.ToLower(kind)+"-outputs")
}

// InstanceStatus is what the operator last saw and did.
type InstanceStatus struct {
	v1alpha2.ModuleStatus `json:",inline"`

	// Version is that of the module as last applied.
	Version string `json:"version,omitempty"`
	// Outputs are those that are not sensitive, as far as they fit. It hides a Module's field of this name, which is Published here.
	Outputs map[string]apiextensionsv1.JSON `json:"outputs,omitempty"`
	// Published says where all outputs are.
	Published *v1alpha2.OutputsStatus `json:"published,omitempty"`

	// Revision is the ID of the Offering's revision that the next run gets.
	Revision string `json:"revision,omitempty"`
	// AppliedRevision is that of the last run that succeeded.
	AppliedRevision string `json:"appliedRevision,omitempty"`
	// Settled identifies the revision and the values from outside the spec, while the state is known to agree with them.
	Settled string `json:"settled,omitempty"`
	// Upgrade is there until the instance has applied the Offering's newest revision.
	Upgrade *Upgrade `json:"upgrade,omitempty"`
	// ProjectID is that of the namespace's Team, as last seen.
	ProjectID string `json:"projectID,omitempty"`
	// Workspace has the records of what was written to the workspace.
	Workspace v1alpha2.WorkspaceStatus `json:"workspace,omitzero"`
}

// UpgradePhase is how far an instance has come with a new revision.
type UpgradePhase string

// The phases. RolloutStatus counts each, and says what it means.
const (
	UpgradePlanning    UpgradePhase = "Planning"
	UpgradeUnchanged   UpgradePhase = "Unchanged"
	UpgradeChanged     UpgradePhase = "Changed"
	UpgradeDestructive UpgradePhase = "Destructive"
	UpgradeFailed      UpgradePhase = "Failed"
	UpgradeSkipped     UpgradePhase = "Skipped"
	UpgradeApplying    UpgradePhase = "Applying"
	UpgradeHeld        UpgradePhase = "Held"
)

// Planned reports that the instance only waits for its turn.
func (p UpgradePhase) Planned() bool {
	return p == UpgradeUnchanged || p == UpgradeChanged || p == UpgradeDestructive
}

// Upgrade is an instance's way to a new revision.
type Upgrade struct {
	UpgradeProgress `json:",inline"`

	// Version is the revision's name.
	Version string `json:"version"`
	// Preview is the plan-only run that comes first.
	Preview v1alpha2.ModuleStatus `json:"preview,omitzero"`
}

// UpgradeProgress is what the Offering adds up.
type UpgradeProgress struct {
	// Revision is the ID of the new revision.
	Revision string       `json:"revision"`
	Phase    UpgradePhase `json:"phase"`
	// Message says why it failed, is held or is skipped.
	Message string `json:"message,omitempty"`
	// Changes are those of its latest plan.
	Changes v1alpha2.Changes `json:"changes,omitzero"`
}
