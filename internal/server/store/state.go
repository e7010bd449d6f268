package store

import "github.com/loam-iac/loam/internal/server/model"

// State versions and their outputs.
var (
	StateVersions = newTable[model.StateVersion]("state_versions", "state version", idTaken)
	Outputs       = newTable[model.Output]("outputs", "output", idTaken)
)

// ListStateVersions returns a page of a workspace's state versions, newest first. An empty status is any.
func (tx *Tx) ListStateVersions(workspaceID string, status model.StateStatus, page model.Page) (model.List[model.StateVersion], error) {
	return StateVersions.page(tx, where("workspace_id = ?", workspaceID).andIf(status != "", "status = ?", status).by("sequence DESC"), page)
}

// PendingStateVersions returns a workspace's state versions that wait for their upload.
func (tx *Tx) PendingStateVersions(workspaceID string) ([]*model.StateVersion, error) {
	return StateVersions.all(tx, where("workspace_id = ? AND status = ?", workspaceID, model.StatePending))
}

// StateVersionsOfRun returns what a run's apply saved, oldest first.
func (tx *Tx) StateVersionsOfRun(runID string) ([]*model.StateVersion, error) {
	return StateVersions.all(tx, where("run_id = ?", runID).by("sequence"))
}

// OutputsOf returns a state version's outputs.
func (tx *Tx) OutputsOf(stateID string) ([]*model.Output, error) {
	return Outputs.all(tx, where("state_id = ?", stateID).by("name"))
}

// ListOutputs is OutputsOf for one page.
func (tx *Tx) ListOutputs(stateID string, page model.Page) (model.List[model.Output], error) {
	return Outputs.page(tx, where("state_id = ?", stateID).by("name"), page)
}

// DeleteOutputs removes a state version's outputs.
func (tx *Tx) DeleteOutputs(stateID string) error {
	return tx.execOn(StateVersions.name, stateID, "DELETE FROM outputs WHERE state_id = ?", stateID)
}

// UnlistedStates returns the ids of the current states above a size that can be read and have no listing.
func (tx *Tx) UnlistedStates(size int64) ([]string, error) {
	return StateVersions.ids(tx, where("id IN (SELECT current_state_id FROM workspaces)").
		and("listing = 'null' AND NOT opaque AND size > ?", size))
}

// StateOrNil returns a state version, or nil for an empty id.
func (tx *Tx) StateOrNil(id string) (*model.StateVersion, error) {
	if id == "" {
		return nil, nil
	}
	return StateVersions.Get(tx, id)
}
