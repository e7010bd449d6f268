package control

import (
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// flow takes one run through its state machine. All flows of a transaction that concern one workspace
// share that entity, as the end of one run begins the next.
type flow struct {
	*Session
	workspace *model.Workspace
	run       *model.Run
}

func (s *Session) flow(w *model.Workspace, run *model.Run) flow { return flow{s, w, run} }

// loadFlow reads a run without asking for a permission.
func (s *Session) loadFlow(runID string) (flow, error) {
	run, err := store.Runs.Get(s.tx, runID)
	if err != nil {
		return flow{}, err
	}
	w, err := store.Workspaces.Get(s.tx, run.WorkspaceID)
	return s.flow(w, run), err
}

// save writes the run, and tells those who wait on it.
func (f flow) save() error {
	f.notify(model.Change{Kind: model.ChangedRun, ID: f.run.ID, Scope: f.workspace.Scope(), PoolID: f.workspace.AgentPoolID})
	return store.Runs.Update(f.tx, f.run)
}

func (f flow) moveTo(status model.RunStatus) error {
	if err := f.run.MoveTo(status, f.now); err != nil {
		return err
	}
	if err := f.save(); err != nil {
		return err
	}
	if f.workspace.StackID != "" && (status.Final() || f.run.Confirmable()) {
		f.notify(model.Change{Kind: model.ChangedStackWork, ID: f.workspace.StackID})
		return f.tx.WakeOwnerOf(f.run.ID)
	}
	return f.announce(status.Trigger())
}

func (f flow) begin() error { return f.enterStage(model.StagePrePlan) }

// leaveStage goes on after a stage's tasks have passed, or when it has none.
func (f flow) leaveStage(stage model.Stage) error {
	switch {
	case stage == model.StagePrePlan:
		return f.queue(f.run.PlanID, model.RunPlanQueued)
	case stage == model.StagePreApply:
		return f.queue(f.run.ApplyID, model.RunApplyQueued)
	case f.run.Status != model.RunPlanning:
		return f.decide(model.RunPostPlanCompleted)
	default:
		return f.decide(model.RunPlanned)
	}
}

func (f flow) queue(jobID string, status model.RunStatus) error {
	job, err := store.Jobs.Get(f.tx, jobID)
	if err != nil {
		return err
	}
	if err := f.offer(job); err != nil {
		return err
	}
	return f.moveTo(status)
}

// offer puts a job in the queue of the workspace's pool.
func (f flow) offer(job *model.Job) error {
	job.Queue(f.workspace.PoolID(), f.now)
	f.notify(model.Change{Kind: model.ChangedQueue, PoolID: job.PoolID})
	return store.Jobs.Update(f.tx, job)
}

// decide says what becomes of a finished plan.
func (f flow) decide(status model.RunStatus) error {
	if err := f.moveTo(status); err != nil {
		return err
	}
	switch {
	case !f.run.Applicable():
		return f.end(model.RunPlannedAndFinished, "")
	case f.run.SavePlan:
		return f.moveTo(model.RunPlannedAndSaved)
	case f.run.AutoApply:
		return f.confirm()
	default:
		return f.announce(model.TriggerNeedsAttention)
	}
}

func (f flow) confirm() error {
	if err := f.moveTo(model.RunConfirmed); err != nil {
		return err
	}
	if f.workspace.LockedBy != f.run.ID {
		return f.advance(f.workspace) // A saved plan waits for its turn.
	}
	return f.beginApply()
}

func (f flow) beginApply() error { return f.enterStage(model.StagePreApply) }

const staleReason = "The state changed after this plan was made, so it cannot be applied. Start a new run."

// stale tells whether the state is no longer the one that the plan was made from.
func (f flow) stale() bool { return f.run.BaseStateID != f.workspace.CurrentStateID }

// stop ends a run at once, whatever it is doing. An agent that works on it is told to kill its engine.
func (f flow) stop(reason string) error {
	if f.run.Confirmable() {
		return f.end(model.RunDiscarded, reason)
	}
	if f.run.Working() {
		f.run.ForceCanceledAt = f.now
	}
	return f.end(model.RunCanceled, reason)
}

// end gives the run its last status, closes all that it left open, and passes the lock on.
func (f flow) end(status model.RunStatus, reason string) error {
	f.run.Error = reason
	if err := f.settleModules(status); err != nil {
		return err
	}
	if err := f.adoptUndeclined(status); err != nil {
		return err
	}
	if err := f.overtakeAssessment(status); err != nil {
		return err
	}
	if err := f.moveTo(status); err != nil {
		return err
	}
	if err := f.closeJobs(); err != nil {
		return err
	}
	if err := f.cancelStages(); err != nil {
		return err
	}
	if err := store.RunInputs.Delete(f.tx, f.run.ID); err != nil {
		return err
	}
	if f.workspace.LockedBy == f.run.ID {
		if err := f.release(f.workspace); err != nil {
			return err
		}
	}
	switch {
	case f.run.Source == model.SourceAssessment:
		return f.tx.Enqueue(judgeWork{RunID: f.run.ID})
	case status == model.RunApplied:
		return f.fireTriggers()
	}
	return nil
}

// closeJobs ends the jobs that have not ended, and writes why into the log of the first.
func (f flow) closeJobs() error {
	report, err := f.report()
	if err != nil {
		return err
	}
	epilogue, status := report.String(), model.JobCanceled
	if f.run.Status == model.RunErrored {
		status = model.JobErrored
	}
	for _, id := range []string{f.run.PlanID, f.run.ApplyID} {
		job, err := store.Jobs.Get(f.tx, id)
		if err != nil {
			return err
		}
		if job.Ended() {
			continue
		}
		if job.Status == model.JobPending && job.Phase == model.PhaseApply {
			status = model.JobUnreachable
		}
		if err := f.remark(job, epilogue); err != nil {
			return err
		}
		if err := f.endJob(job, status); err != nil {
			return err
		}
		epilogue = ""
	}
	return nil
}
