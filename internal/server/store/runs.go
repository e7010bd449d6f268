package store

import (
	"github.com/loam-iac/loam/internal/format/recovery"
	"github.com/loam-iac/loam/internal/server/model"
)

// A run, and what belongs to it.
var (
	Runs      = newTable[model.Run]("runs", "run", idTaken)
	RunInputs = newTable[model.RunInputs]("run_inputs", "run", idTaken)
	Comments  = newTable[model.Comment]("comments", "comment", idTaken)
	Jobs      = newTable[model.Job]("jobs", "plan or apply", idTaken)
	creations = newTable[recovery.Creation]("creations", "resource", idTaken)
)

// InsertRun adds a run, and counts it.
func (tx *Tx) InsertRun(run *model.Run) error {
	if err := Runs.Insert(tx, run); err != nil {
		return err
	}
	tx.newRuns = append(tx.newRuns, run.Organization)
	return nil
}

// countNewRuns comes last in a transaction, as all of an organization's roots share its count.
func (tx *Tx) countNewRuns() error {
	for _, organization := range tx.newRuns {
		if _, err := tx.run("UPDATE organizations SET run_count = run_count + 1 WHERE name = ?", organization); err != nil {
			return err
		}
	}
	return nil
}

// DeleteWorkspace removes a workspace or a Stack with all that it has, and no longer counts its runs.
func (tx *Tx) DeleteWorkspace(w *model.Workspace) error {
	if err := tx.exec(`UPDATE organizations SET run_count = run_count -
		(SELECT count(*) FROM runs WHERE workspace_id IN (SELECT id FROM workspaces WHERE id = ? OR stack_id = ?)) WHERE name = ?`, w.ID, w.ID,
		w.Organization); err != nil {
		return err
	}
	return Workspaces.Delete(tx, w.ID)
}

// UnfinishedRuns returns a workspace's runs that have not ended, oldest first.
func (tx *Tx) UnfinishedRuns(workspaceID string) ([]*model.Run, error) {
	return Runs.all(tx, where("workspace_id = ? AND status IN (?)", workspaceID, model.UnfinishedStatuses()).by("sequence"))
}

// RunIDsOfConfiguration returns the runs of one of a workspace's configuration versions, oldest first.
func (tx *Tx) RunIDsOfConfiguration(workspaceID, configurationID string) ([]string, error) {
	return Runs.ids(tx, where("workspace_id = ? AND configuration_id = ?", workspaceID, configurationID).by("sequence"))
}

// LastAppliedRun returns the run that a workspace applied last, or nil.
func (tx *Tx) LastAppliedRun(workspaceID string) (*model.Run, error) {
	return Runs.first(tx, where("workspace_id = ? AND status = ?", workspaceID, model.RunApplied).by("sequence DESC"))
}

// NextRun returns the oldest run that waits for a workspace's lock, or nil.
func (tx *Tx) NextRun(workspaceID string) (*model.Run, error) {
	waiting := []model.RunStatus{model.RunPending, model.RunConfirmed}
	return Runs.first(tx, where("workspace_id = ? AND status IN (?)", workspaceID, waiting).by("sequence"))
}

// ApplyingRun returns a run that is applying in an organization or, if the scope names one, in a
// workspace or a Stack. It returns nil if none is.
func (tx *Tx) ApplyingRun(scope model.Scope) (*model.Run, error) {
	return Runs.first(tx, where("organization = ? AND status = ?", scope.Organization, model.RunApplying).
		andIf(scope.WorkspaceID != "", "workspace_id = ? OR workspace_id IN (SELECT id FROM workspaces WHERE stack_id = ?)",
			scope.WorkspaceID, scope.WorkspaceID))
}

// CountRuns counts the runs, of all organizations, that have a status.
func (tx *Tx) CountRuns(status model.RunStatus) (int, error) {
	return Runs.count(tx, where("organization IN (SELECT name FROM organizations) AND status = ?", status))
}

// CommentsOf returns a run's comments, oldest first.
func (tx *Tx) CommentsOf(runID string) ([]*model.Comment, error) {
	return Comments.all(tx, where("run_id = ?", runID).by("created_at, id"))
}

// RunsWithStatus returns the runs, of all organizations, that have one of some statuses, newest first.
func (tx *Tx) RunsWithStatus(statuses ...model.RunStatus) ([]*model.Run, error) {
	return Runs.all(tx, where("status IN (?)", statuses).by("sequence DESC"))
}
