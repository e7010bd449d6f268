package loamapi

import (
	"time"

	"github.com/loam-iac/loam/internal/protocol/check"
)

// RouteRunChecks answers RunChecks.
const RouteRunChecks = "GET /runs/{run}/checks"

// RunChecks is what the policy sets over a run came to.
type RunChecks struct {
	// Status is empty for a run under no policy set.
	Status ChecksStatus `json:"status,omitempty"`
	// Blocked names the rules and resources that stop the run. It is empty after an override.
	Blocked string `json:"blocked,omitempty"`
	// AwaitsOverride is whether the run waits for one, and CanOverride whether the caller may give it, to the task stage StageID.
	AwaitsOverride bool      `json:"awaitsOverride"`
	CanOverride    bool      `json:"canOverride"`
	StageID        string    `json:"stageID,omitempty"`
	Override       *Override `json:"override,omitempty"`

	Sets    []CheckedSet    `json:"sets"`
	Results []check.Result  `json:"checks"`
	Cost    *check.Estimate `json:"cost,omitempty"`

	CreatedAt   time.Time `json:"createdAt,omitzero"`
	EvaluatedAt time.Time `json:"evaluatedAt,omitzero"`
}

// ChecksStatus is that of a policy evaluation in the TFE API.
type ChecksStatus string

// The statuses of a run's checks. They are unreachable when the run ended without a plan.
const (
	ChecksPending     ChecksStatus = "pending"
	ChecksUnreachable ChecksStatus = "unreachable"
	ChecksPassed      ChecksStatus = "passed"
	ChecksFailed      ChecksStatus = "failed"
	ChecksOverridden  ChecksStatus = "overridden"
)

// CheckedSet is a policy set as it was when the plan began. Its results carry its name.
type CheckedSet struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Overridable bool   `json:"overridable"`
}

// Override says who let a blocked run go on.
type Override struct {
	By      string    `json:"by"`
	ByID    string    `json:"byID"`
	Comment string    `json:"comment"`
	At      time.Time `json:"at"`
}

// HeldComponent is a component of a Stack whose plan waits for an override.
type HeldComponent struct {
	Address string `json:"address"`
	RunID   string `json:"runID"`
	Blocked string `json:"blocked"`
}
