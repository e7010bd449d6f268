package control

import (
	"slices"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

const restoredReason = "The database was restored from a backup, and this run may have gone on after that was taken. Check the next plan."

// stopRestoredRuns keeps a restored database from applying again what the original has since applied.
// A run that was applying is left to its lease, so that its agent can still deliver its state.
// No later plan is applied without a person, until one has approved a plan in its workspace.
func (s *Session) stopRestoredRuns() error {
	if restored, err := s.tx.TakeRestoreMark(); err != nil || !restored {
		return err
	}
	if err := s.tx.MarkWorkspacesRestored(); err != nil {
		return err
	}
	if err := s.tx.MarkDeploymentsRestored(restoredReason); err != nil {
		return err
	}
	waiting := []model.RunStatus{model.RunPending, model.RunConfirmed}
	begun := slices.DeleteFunc(model.UnfinishedStatuses(), func(status model.RunStatus) bool { return status == model.RunApplying })
	// Those that wait for a lock go first, or the end of its holder would start them.
	for _, statuses := range [][]model.RunStatus{waiting, begun} {
		runs, err := s.tx.RunsWithStatus(statuses...)
		if err != nil {
			return err
		}
		for _, run := range runs {
			f, err := s.loadFlow(run.ID)
			if err == nil && !f.run.Status.Final() {
				err = f.stop(restoredReason)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// holdAfterRestore takes auto-apply from a finished plan. The log says why, as a CLI that waits shows nothing else.
func (f flow) holdAfterRestore(plan *model.Job) error {
	f.run.AutoApply, f.run.HoldReason = false, model.RestoredReason
	if err := f.remark(plan, f.run.HoldReason); err != nil {
		return err
	}
	return f.save()
}

// trustState follows a person's approval.
func (f flow) trustState() error {
	if !f.workspace.Restored {
		return nil
	}
	f.workspace.Restored = false
	return store.Workspaces.Update(f.tx, f.workspace)
}
