package model

import (
	"maps"
	"slices"
	"time"
)

// RunStatus is a state of the run state machine.
type RunStatus string

// The statuses of a run.
const (
	RunPending                  RunStatus = "pending"
	RunPrePlanRunning           RunStatus = "pre_plan_running"
	RunPlanQueued               RunStatus = "plan_queued"
	RunPlanning                 RunStatus = "planning"
	RunPlanned                  RunStatus = "planned"
	RunPostPlanRunning          RunStatus = "post_plan_running"
	RunPostPlanCompleted        RunStatus = "post_plan_completed"
	RunPostPlanAwaitingDecision RunStatus = "post_plan_awaiting_decision"
	RunPlannedAndSaved          RunStatus = "planned_and_saved"
	RunConfirmed                RunStatus = "confirmed"
	RunPreApplyRunning          RunStatus = "pre_apply_running"
	RunApplyQueued              RunStatus = "apply_queued"
	RunApplying                 RunStatus = "applying"
	RunApplied                  RunStatus = "applied"
	RunPlannedAndFinished       RunStatus = "planned_and_finished"
	RunDiscarded                RunStatus = "discarded"
	RunCanceled                 RunStatus = "canceled"
	RunErrored                  RunStatus = "errored"
)

// nextStatuses is the state machine. A status that is not a key is final; every other one may also
// lead to RunErrored. Nothing leads from RunApplying back to the queue: an apply is never repeated.
var nextStatuses = map[RunStatus][]RunStatus{
	RunPending:                  {RunPrePlanRunning, RunPlanQueued, RunDiscarded, RunCanceled},
	RunPrePlanRunning:           {RunPlanQueued, RunCanceled},
	RunPlanQueued:               {RunPlanning, RunCanceled},
	RunPlanning:                 {RunPlanQueued, RunPlanned, RunPostPlanRunning, RunCanceled},
	RunPlanned:                  {RunConfirmed, RunPlannedAndSaved, RunPlannedAndFinished, RunDiscarded},
	RunPostPlanRunning:          {RunPostPlanCompleted, RunPostPlanAwaitingDecision, RunDiscarded, RunCanceled},
	RunPostPlanAwaitingDecision: {RunPostPlanCompleted, RunDiscarded, RunCanceled},
	RunPostPlanCompleted:        {RunConfirmed, RunPlannedAndSaved, RunPlannedAndFinished, RunDiscarded},
	RunPlannedAndSaved:          {RunConfirmed, RunDiscarded},
	RunConfirmed:                {RunPreApplyRunning, RunApplyQueued, RunDiscarded, RunCanceled},
	RunPreApplyRunning:          {RunApplyQueued, RunDiscarded, RunCanceled},
	RunApplyQueued:              {RunApplying, RunDiscarded, RunCanceled},
	RunApplying:                 {RunApplied, RunCanceled},
}

// Final tells whether a run with this status has ended.
func (s RunStatus) Final() bool { return nextStatuses[s] == nil }

// UnfinishedStatuses lists the statuses that are not final.
func UnfinishedStatuses() []RunStatus { return slices.Sorted(maps.Keys(nextStatuses)) }

// FinalStatuses lists the statuses with which a run ends.
func FinalStatuses() []RunStatus {
	return []RunStatus{RunApplied, RunPlannedAndFinished, RunDiscarded, RunCanceled, RunErrored}
}

// DiscardableStatuses lists the statuses in which a person may discard a run.
func DiscardableStatuses() []RunStatus {
	return []RunStatus{RunPending, RunPlanned, RunPostPlanAwaitingDecision, RunPostPlanCompleted, RunPlannedAndSaved}
}

// MoveTo changes the status, if the state machine allows it.
func (r *Run) MoveTo(status RunStatus, now time.Time) error {
	if r.Status.Final() || (status != RunErrored && !slices.Contains(nextStatuses[r.Status], status)) {
		return Conflict("run %s is %s and cannot become %s", r.ID, r.Status, status)
	}
	r.Status = status
	r.Reached[status] = now
	return nil
}

// HasReached tells whether the run has, or has had, a status.
func (r *Run) HasReached(status RunStatus) bool { return !r.Reached[status].IsZero() }

// Confirmable tells whether the run waits for approval.
func (r *Run) Confirmable() bool { return slices.Contains(nextStatuses[r.Status], RunConfirmed) }

// Discardable tells whether a person may discard the run.
func (r *Run) Discardable() bool { return slices.Contains(DiscardableStatuses(), r.Status) }

// Working tells whether an agent is carrying out the run.
func (r *Run) Working() bool { return r.Status == RunPlanning || r.Status == RunApplying }

// CancelRequested tells whether someone has asked the run to stop.
func (r *Run) CancelRequested() bool { return !r.CancelRequestedAt.IsZero() }

// Cancelable tells whether the run may be asked to stop.
func (r *Run) Cancelable() bool {
	return !r.CancelRequested() && slices.Contains(nextStatuses[r.Status], RunCanceled)
}

// ForceCancelable tells whether the run was asked to stop and has not.
func (r *Run) ForceCancelable() bool { return r.CancelRequested() && r.Working() }

// HoldsPlan tells whether the run has a finished plan that it may still start to apply.
func (r *Run) HoldsPlan() bool {
	return !r.PlanOnly && r.Status != RunPending && slices.Contains(nextStatuses[r.Status], RunDiscarded)
}
