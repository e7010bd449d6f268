package control

import (
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// DeleteWorkspace removes a workspace with all its state. If safe, it refuses one that is locked or
// still manages resources. Neither way interrupts an apply.
func (s *Session) DeleteWorkspace(id string, safe bool) error {
	w, err := s.workspace(id, model.DeleteWorkspace)
	if err != nil {
		return err
	}
	if safe {
		if err := s.checkSafeToDelete(w); err != nil {
			return err
		}
	}
	if err := s.refuseWhileApplying(w.Scope()); err != nil {
		return err
	}
	triggers, err := s.tx.TriggersFrom(id)
	if err != nil {
		return err
	}
	referrers, err := store.StateConsumers.Owners(s.tx, id)
	if err != nil {
		return err
	}
	for _, trigger := range triggers {
		referrers = append(referrers, trigger.WorkspaceID)
	}
	if err := s.touchAll(referrers); err != nil {
		return err
	}
	s.notifyWorkspace(w)
	return s.tx.DeleteWorkspace(w)
}

// Clients tell these refusals apart by the word "locked", so they do not repeat the workspace's name.
func (s *Session) checkSafeToDelete(w *model.Workspace) error {
	if w.LockedBy != "" {
		return model.Conflict("the workspace is locked by %s", w.LockedBy)
	}
	state, err := s.stateOrNil(w.CurrentStateID)
	switch {
	case err != nil || state == nil:
		return err
	case state.Unreadable():
		return model.Conflict("the workspace's state is encrypted by the engine, so it may still manage resources")
	case state.ResourceCount > 0:
		return model.Conflict("the workspace still manages %d resources; destroy them first", state.ResourceCount)
	}
	return nil
}

// refuseWhileApplying answers 422, because clients read any 409 here as "not locked".
func (s *Session) refuseWhileApplying(scope model.Scope) error {
	run, err := s.tx.ApplyingRun(scope)
	if err == nil && run != nil {
		return model.Invalid("", "run %s is applying; wait for it or cancel it first", run.ID)
	}
	return err
}
