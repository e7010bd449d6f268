package model

import (
	"time"

	"github.com/loam-iac/loam/internal/format/tffile"
)

// Assessment is the schedule and the latest finding of a workspace's health assessments. Its id is the workspace's.
type Assessment struct {
	ID           string
	StartedRunID string
	StartedAt    time.Time
	// Result is nil until a run has assessed the present state.
	Result *AssessmentResult `store:"json,sealed"`
}

// AssessmentResult is what one plan of the last applied configuration found.
type AssessmentResult struct {
	RunID string    `json:"runID"`
	At    time.Time `json:"at"`
	// Error is why the plan failed. The rest is then empty.
	Error string `json:"error,omitempty"`
	// Drifted are the addresses of the resources that an apply would change.
	Drifted   []string `json:"drifted,omitempty"`
	Undrifted int      `json:"undrifted"`
	// FailedChecks are the addresses of the check blocks and conditions that do not hold.
	FailedChecks  []string `json:"failedChecks,omitempty"`
	PassedChecks  int      `json:"passedChecks"`
	UnknownChecks int      `json:"unknownChecks"`
}

// Assess reads a run's plan into the result.
func (r *AssessmentResult) Assess(run *Run, plan *tffile.Plan) {
	onlyMarks := make([]bool, len(plan.ResourceChanges))
	for i, resource := range plan.ResourceChanges {
		onlyMarks[i] = resource.Change.OnlyMarks()
	}
	// An address may hold a secret.
	plan.Redact(run.IsSecretInput)
	for i, resource := range plan.ResourceChanges {
		switch {
		case resource.Mode != "managed":
		case resource.Action() == "" || onlyMarks[i]:
			r.Undrifted++
		default:
			r.Drifted = append(r.Drifted, resource.Address)
		}
	}
	for _, check := range plan.Checks {
		switch check.Status {
		case "pass":
			r.PassedChecks++
		case "unknown":
			r.UnknownChecks++
		default:
			r.FailedChecks = append(r.FailedChecks, check.Address.Display)
		}
	}
}

// Triggers returns the notification triggers that hold for a result, which may be nil.
func (r *AssessmentResult) Triggers() (triggers []Trigger) {
	if r == nil {
		return nil
	}
	if r.Error != "" {
		triggers = append(triggers, TriggerAssessmentFailed)
	}
	if len(r.Drifted) > 0 {
		triggers = append(triggers, TriggerDrifted)
	}
	if len(r.FailedChecks) > 0 {
		triggers = append(triggers, TriggerCheckFailed)
	}
	return triggers
}

// AssessmentFigures is a result as the TFE API and notifications give it.
type AssessmentFigures struct {
	Succeeded          bool      `json:"succeeded"`
	Drifted            bool      `json:"drifted"`
	AllChecksSucceeded bool      `json:"all_checks_succeeded"`
	ResourcesDrifted   int       `json:"resources_drifted"`
	ResourcesUndrifted int       `json:"resources_undrifted"`
	ChecksPassed       int       `json:"checks_passed"`
	ChecksFailed       int       `json:"checks_failed"`
	ChecksUnknown      int       `json:"checks_unknown"`
	CreatedAt          time.Time `json:"created_at"`
}

// Figures counts what the result lists.
func (r *AssessmentResult) Figures() AssessmentFigures {
	return AssessmentFigures{
		Succeeded: r.Error == "", Drifted: len(r.Drifted) > 0, AllChecksSucceeded: r.Error == "" && len(r.FailedChecks) == 0,
		ResourcesDrifted: len(r.Drifted), ResourcesUndrifted: r.Undrifted,
		ChecksPassed: r.PassedChecks, ChecksFailed: len(r.FailedChecks), ChecksUnknown: r.UnknownChecks, CreatedAt: r.At,
	}
}
