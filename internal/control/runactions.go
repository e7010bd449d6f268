package control

import (
	"strings"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// act begins an action that a person takes on a run, and keeps their comment.
func (s *Session) act(action, id, comment string, need model.Permissions) (flow, error) {
	f, err := s.runFlow(id, need)
	if err != nil {
		return f, err
	}
	// Who may plan but not apply can still stop a run of their own, until someone has confirmed it.
	if !s.rights.on(f.workspace).Has(model.ApplyRuns) && (f.run.CreatedBy != s.actorID() || f.run.ConfirmedBy != "") {
		return f, store.Runs.NotFound()
	}
	s.did(action, "run", id, f.workspace.Name)
	if strings.TrimSpace(comment) != "" {
		_, err = s.AddComment(id, comment)
	}
	return f, err
}

// ApplyRun approves a run's plan.
func (s *Session) ApplyRun(id, comment string) error {
	f, err := s.act("apply", id, comment, model.ApplyRuns)
	if err != nil {
		return err
	}
	if !f.run.Confirmable() {
		return model.Conflict("run %s is %s, and does not wait for approval. %s", id, f.run.Status, f.discardReason())
	}
	f.run.ConfirmedBy = s.actorID()
	if err := f.trustState(); err != nil {
		return err
	}
	return f.confirm()
}

func (f flow) discardReason() string {
	if f.run.Status == model.RunDiscarded {
		return f.run.Error
	}
	return ""
}

// DiscardRun drops a run that waits for its turn or for approval.
func (s *Session) DiscardRun(id, comment string) error {
	f, err := s.act("discard", id, comment, model.PlanRuns)
	if err != nil {
		return err
	}
	if !f.run.Discardable() {
		return model.Conflict("run %s is %s; only a run that waits for its turn or for approval can be discarded", id, f.run.Status)
	}
	return f.end(model.RunDiscarded, "")
}

// CancelRun stops a run. A working engine is interrupted gently, and the run ends when it has saved its state.
func (s *Session) CancelRun(id, comment string) error {
	f, err := s.act("cancel", id, comment, model.PlanRuns)
	switch {
	case err != nil:
		return err
	case f.run.ForceCancelable():
		return model.Conflict("run %s is already being canceled", id)
	case f.run.Confirmable():
		return model.Conflict("run %s waits for approval; discard it instead", id)
	case !f.run.Cancelable():
		return model.Conflict("run %s is %s, and cannot be canceled", id, f.run.Status)
	}
	return f.cancel()
}

func (f flow) cancel() error {
	f.run.CancelRequestedAt = f.now
	if f.run.Working() {
		return f.save()
	}
	return f.end(model.RunCanceled, "")
}

// ForceCancelRun ends a run that did not stop when it was canceled. Its engine gets no time to save.
func (s *Session) ForceCancelRun(id, comment string) error {
	f, err := s.act("force_cancel", id, comment, model.AdministerWorkspace)
	if err != nil {
		return err
	}
	if !f.run.ForceCancelable() {
		return model.Conflict("run %s is %s; only a working run that was canceled first can be force-canceled", id, f.run.Status)
	}
	if f.run.Status == model.RunApplying {
		return f.stop("The apply was canceled by force. Resources may exist that the state does not hold.")
	}
	return f.stop("The plan was canceled by force.")
}

// ForceExecuteRun ends the runs that are ahead of a pending one. It does not interrupt an apply.
func (s *Session) ForceExecuteRun(id string) error {
	f, err := s.runFlow(id, model.AdministerWorkspace)
	if err != nil {
		return err
	}
	w := f.workspace
	s.did("force_execute", "run", id, w.Name)
	if f.run.Status != model.RunPending {
		return model.Conflict("run %s is %s; only a pending run can be moved ahead", id, f.run.Status)
	}
	if err := s.refuseWhileApplying(w.Scope()); err != nil {
		return err
	}
	runs, err := s.tx.UnfinishedRuns(w.ID)
	if err != nil {
		return err
	}
	reason := "Run " + id + " was moved ahead of this one."
	for _, run := range runs {
		waiting := run.Status == model.RunPending || run.Status == model.RunConfirmed
		if waiting && run.Sequence < f.run.Sequence {
			if err := s.flow(w, run).end(model.RunDiscarded, reason); err != nil {
				return err
			}
		}
	}
	for _, run := range runs {
		if run.ID == w.LockedBy {
			return s.flow(w, run).stop(reason)
		}
	}
	return lockConflict(w)
}

// AddComment remarks on a run.
func (s *Session) AddComment(runID, body string) (*model.Comment, error) {
	if _, err := s.runFlow(runID, model.PlanRuns); err != nil {
		return nil, err
	}
	if strings.TrimSpace(body) == "" {
		return nil, model.Invalid("body", "body cannot be empty")
	}
	if err := model.ValidText("comment", body); err != nil {
		return nil, err
	}
	comment := &model.Comment{ID: model.NewID("wsc"), RunID: runID, Body: body, CreatedBy: s.actorID(), CreatedAt: s.now}
	return comment, store.Comments.Insert(s.tx, comment)
}

// Comments lists the remarks on a run.
func (s *Session) Comments(runID string) ([]*model.Comment, error) {
	if _, err := s.Run(runID); err != nil {
		return nil, err
	}
	return s.tx.CommentsOf(runID)
}
