package v1alpha2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RunType is what a run does.
type RunType string

// The types of run.
const (
	RunPlan    RunType = "plan"
	RunApply   RunType = "apply"
	RunRefresh RunType = "refresh"
	RunDestroy RunType = "destroy"
)

// RetryPolicy makes the operator repeat a run that errored.
type RetryPolicy struct {
	// How many more runs may follow the first.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Limit int32 `json:"limit"`
	// Wait before the first retry. It doubles with each one, up to an hour.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=3600
	// +kubebuilder:default=30
	BackoffSeconds int32 `json:"backoffSeconds,omitempty"`
}

// RunStatus describes a run that can change infrastructure.
type RunStatus struct {
	// ID of the run.
	ID string `json:"id,omitempty"`
	// One of apply, refresh and destroy.
	Type RunType `json:"type,omitempty"`
	// Status of the run, as the API names it.
	Status string `json:"status,omitempty"`
	// ID of the configuration version that it runs.
	ConfigurationVersion string `json:"configurationVersion,omitempty"`
	// ID of the run after which the outputs were last published.
	OutputRunID string `json:"outputRunID,omitempty"`

	RunDetails `json:",inline"`
}

// RunDetails is what a person needs to know to act on a run.
type RunDetails struct {
	// What the plan would do, once it is made.
	Changes *Changes `json:"changes,omitempty"`
	// The resources, the cost and the findings of the plan, and where the logs are.
	Report *RunReport `json:"report,omitempty"`
	// True while the plan waits for a person.
	AwaitingApproval bool `json:"awaitingApproval,omitempty"`
	// True when the admission policy for approvals was in force as the plan began to wait.
	Guarded bool `json:"guarded,omitempty"`
	// Why the plan waits for a person although the workspace applies automatically.
	HoldReason string `json:"holdReason,omitempty"`
	// The object on which the plan has to be approved, if that is another.
	ApproveOn string `json:"approveOn,omitempty"`
	// What a run waits for: the holder of the workspace's lock, a pool without a free agent, or a run task.
	Obstacle string `json:"obstacle,omitempty"`
	// Why the run errored.
	Error string `json:"error,omitempty"`
	// The rules and resources by which a policy set stops the run, or holds it for an override.
	Blocked string `json:"blocked,omitempty"`
	// True when the run may have made resources that the state lacks. Such a run is never retried.
	Unsaved bool `json:"unsaved,omitempty"`
}

// Changes counts the resources that a plan touches.
type Changes struct {
	// Resources to create.
	Add int32 `json:"add"`
	// Resources to change in place.
	Change int32 `json:"change"`
	// Resources to destroy.
	Destroy int32 `json:"destroy"`
	// Resources to import.
	Import int32 `json:"import,omitempty"`
	// Resources that get another address.
	Move int32 `json:"move,omitempty"`
	// Resources that leave the state without being destroyed.
	Forget int32 `json:"forget,omitempty"`
}

// RunLedger is the operator's record of the runs that it starts for an object.
type RunLedger struct {
	ApprovalRecord `json:",inline"`

	// A run that is decided on and not yet known to exist.
	PendingRun *RunRequest `json:"pendingRun,omitempty"`
	// Identifies the inputs that the last run was started for.
	RunRevision string `json:"runRevision,omitempty"`
	// How many times the last run has been repeated after an error.
	Retries int32 `json:"retries,omitempty"`
	// When the next retry starts.
	NextRetryAt *metav1.Time `json:"nextRetryAt,omitempty"`
	// ID of the run that destroys the infrastructure, during deletion.
	DestroyRunID string `json:"destroyRunID,omitempty"`
}

// RunRequest describes a run before it exists.
type RunRequest struct {
	// One of plan, apply, refresh and destroy.
	Type RunType `json:"type"`
	// Message of the run. It is unique, so that the run can be found again after a crash.
	Message string `json:"message"`
	// ID of the configuration version, if not the workspace's latest.
	ConfigurationVersion string `json:"configurationVersion,omitempty"`
	// Engine version of a plan, if not the workspace's.
	TerraformVersion string `json:"terraformVersion,omitempty"`
}
