package control

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// maxPlanAttempts keeps a plan that kills its agents from going round for ever.
const maxPlanAttempts = 5

// FinishJob takes an agent's last word on its job.
func (s *Session) FinishJob(result model.JobResult) error {
	f, job, err := s.callersJob()
	fence := s.caller.token.Fence
	switch {
	case err != nil:
		return err
	case job.Ended() && job.Fence == fence && job.AgentID != "":
		return s.freeAgent(job.AgentID, model.AgentIdle) // A repeated call, or the end of a run that was canceled by force.
	case !job.HeldBy(fence):
		return errLeaseLost
	}
	if err := result.Validate(); err != nil {
		return err
	}
	reason := strings.ToValidUTF8(result.Error[:min(len(result.Error), model.MaxText)], "")
	if result.Outcome == model.Abandoned {
		return f.abandon(job, cmp.Or(reason, "The agent had to leave."))
	}
	if err := s.freeAgent(job.AgentID, model.AgentIdle); err != nil {
		return err
	}
	job.Changes = result.Changes
	if err := store.Jobs.Update(s.tx, job); err != nil {
		return err
	}
	if job.Phase == model.PhasePlan {
		f.run.Modules, f.run.GeneratedConfig = result.Modules, result.GeneratedConfig
	}
	if err := f.describeState(job, result); err != nil {
		return err
	}
	switch {
	case result.Outcome == model.Errored:
		return f.end(model.RunErrored, cmp.Or(reason, "The agent gave no reason."))
	case result.Outcome == model.Canceled:
		return f.end(model.RunCanceled, reason)
	case job.Status != model.JobRunning:
		return model.Conflict("the job was never started with a heartbeat")
	case job.Phase == model.PhasePlan:
		return f.finishPlan(job, result)
	default:
		return f.finishApply(job)
	}
}

func (f flow) finishPlan(job *model.Job, result model.JobResult) error {
	f.run.HasChanges = result.HasChanges
	switch {
	case f.workspace.StackID != "" && result.Component == nil:
		return f.end(model.RunErrored, "The agent is too old to run a Stack; upgrade it.")
	case f.run.CancelRequested():
		return f.end(model.RunCanceled, "")
	case f.stale() && !f.run.PlanOnly:
		return f.planAgain(job, "The state changed during the plan.")
	case f.run.Applicable() && f.run.PlanBlobID == "":
		return f.end(model.RunErrored, "The agent finished without sending the saved plan.")
	}
	if lack, err := f.keepChecks(result.Checks); err != nil {
		return err
	} else if lack != "" {
		return f.end(model.RunErrored, lack)
	}
	if f.workspace.Restored && f.workspace.StackID == "" && f.run.Applicable() {
		if err := f.holdAfterRestore(job); err != nil {
			return err
		}
	}
	if err := f.endJob(job, model.JobFinished); err != nil {
		return err
	}
	if f.workspace.StackID != "" {
		if err := f.keepComponentResult(result.Component); err != nil {
			return err
		}
	}
	return f.enterStage(model.StagePostPlan)
}

func (f flow) finishApply(job *model.Job) error {
	saved, err := f.tx.StateVersionsOfRun(f.run.ID)
	if err != nil {
		return err
	}
	if len(saved) > 0 && saved[len(saved)-1].Status == model.StateDiscarded {
		return f.end(model.RunErrored, "The apply finished, but its last state does not continue the workspace's state.")
	}
	if err := f.endJob(job, model.JobFinished); err != nil {
		return err
	}
	return f.end(model.RunApplied, "")
}

func (f flow) endJob(job *model.Job, status model.JobStatus) error {
	job.End(status, f.now)
	if err := store.Jobs.Update(f.tx, job); err != nil {
		return err
	}
	tokens, err := f.tx.TokensOfJob(job.ID)
	if err != nil {
		return err
	}
	for _, token := range tokens {
		// An apply that went wrong may have left state on its agent's disk, which is welcome at any time.
		if token.Kind == model.TokenJob && job.Phase == model.PhaseApply && status != model.JobFinished {
			continue
		}
		token.ExpiresAt = f.now.Add(time.Hour)
		if err := store.Tokens.Update(f.tx, token); err != nil {
			return err
		}
	}
	return nil
}

// abandon takes a job from an agent that is gone. Only an apply that never started is tried again.
func (f flow) abandon(job *model.Job, reason string) error {
	if err := f.freeAgent(job.AgentID, model.AgentUnknown); err != nil {
		return err
	}
	if job.Status == model.JobQueued {
		return f.offer(job)
	}
	if job.Phase == model.PhasePlan && !f.run.CancelRequested() && job.Attempts < maxPlanAttempts {
		return f.planAgain(job, reason)
	}
	job.AgentID = ""
	if err := store.Jobs.Update(f.tx, job); err != nil {
		return err
	}
	switch {
	case job.Phase == model.PhaseApply:
		return f.end(model.RunErrored, reason+"\nThe apply did not finish, and is not repeated. Resources may exist that it made; check the next plan.")
	case f.run.CancelRequested():
		return f.end(model.RunCanceled, "")
	default:
		return f.end(model.RunErrored, fmt.Sprintf("%s\nThe plan was started %d times, and is not tried again.", reason, job.Attempts))
	}
}

func (f flow) planAgain(job *model.Job, reason string) error {
	if err := f.remark(job, reason+" The plan is queued again."); err != nil {
		return err
	}
	for _, id := range []string{f.run.PlanBlobID, f.run.PlanJSONBlobID} {
		if err := store.Blobs.Delete(f.tx, id); err != nil {
			return err
		}
	}
	f.run.PlanBlobID, f.run.PlanJSONBlobID, f.run.HasChanges, job.Changes = "", "", false, model.Changes{}
	if err := f.offer(job); err != nil {
		return err
	}
	return f.moveTo(model.RunPlanQueued)
}
