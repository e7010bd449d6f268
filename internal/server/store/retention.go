package store

import (
	"time"

	"github.com/loam-iac/loam/internal/server/model"
)

// Each of these queries returns the ids of what may be removed. Given an id in only, it tells whether that one still may.

// UnprunedRuns returns the runs that ended before a time, and still have their logs and plan.
func (tx *Tx) UnprunedRuns(before time.Time, only string) ([]string, error) {
	return Runs.ids(tx, where("NOT pruned AND created_at < ? AND status IN (?)", before, model.FinalStatuses()).
		andIf(only != "", "id = ?", only).
		and("NOT EXISTS (SELECT 1 FROM jobs WHERE run_id = runs.id AND ended_at >= ?)", before))
}

// idleConfigurations selects those from before a time that have their files, and that no run has used since.
func idleConfigurations(before time.Time, only string) *query {
	const usedByRun = `SELECT 1 FROM runs r WHERE r.configuration_id = configuration_versions.id
		AND (r.status IN (?) OR EXISTS (SELECT 1 FROM jobs WHERE run_id = r.id AND ended_at >= ?))`
	return where("status = ? AND created_at < ?", model.ConfigurationUploaded, before).
		andIf(only != "", "id = ?", only).
		and("NOT EXISTS ("+usedByRun+")", model.UnfinishedStatuses(), before)
}

// SpentSpeculations returns the speculative configurations that nothing has used since a time.
func (tx *Tx) SpentSpeculations(before time.Time, only string) ([]string, error) {
	const usedByStack = `SELECT 1 FROM deployment_runs d WHERE d.stack_id = configuration_versions.workspace_id
		AND configuration_versions.id IN (d.files_id, d.configuration_id) AND (d.status IN (?) OR d.updated_at >= ?)`
	return Configurations.ids(tx, idleConfigurations(before, only).and("speculative").
		and("id NOT IN (SELECT id FROM stack_configurations WHERE status = ?)", model.StackConfigurationQueued).
		and("NOT EXISTS ("+usedByStack+")", model.UnfinishedDeploymentStatuses(), before))
}

// OutdatedConfigurations returns the configurations of workspaces that nothing has used since a time. It leaves out the current one,
// the last applied, the one whose modules are kept, and each that made a state which is still there.
func (tx *Tx) OutdatedConfigurations(before time.Time, only string) ([]string, error) {
	const needed = `SELECT 1 FROM runs r JOIN workspaces w ON w.id = r.workspace_id WHERE r.configuration_id = configuration_versions.id AND (
		r.id = w.modules_run_id OR
		EXISTS (SELECT 1 FROM state_versions s WHERE s.run_id = r.id AND s.blob_id <> '') OR
		(r.status = ? AND NOT EXISTS (SELECT 1 FROM runs later WHERE later.workspace_id = w.id AND later.status = r.status
		                              AND later.sequence > r.sequence)))`
	const replaced = `SELECT 1 FROM workspaces w JOIN configuration_versions present ON present.id = w.current_configuration_id
		WHERE w.id = configuration_versions.workspace_id AND w.stack_id IS NULL AND present.id <> configuration_versions.id`
	return Configurations.ids(tx, idleConfigurations(before, only).and("EXISTS ("+replaced+")").
		and("NOT EXISTS ("+needed+")", model.RunApplied))
}

// OutdatedStates returns the states that were replaced before a time, but for each workspace's newest. It leaves out those that an
// unfinished run is made from, and those that an apply which went wrong began with or saved.
func (tx *Tx) OutdatedStates(before time.Time, newest int, only string) ([]string, error) {
	const later = "FROM state_versions s WHERE s.workspace_id = state_versions.workspace_id AND s.sequence > state_versions.sequence " +
		"AND s.status = 'finalized'"
	const needed = `SELECT 1 FROM runs r JOIN jobs apply ON apply.id = r.apply_id
		WHERE r.workspace_id = state_versions.workspace_id AND r.status IN (?) AND (r.status IN (?) OR apply.attempts > 0)
		AND (state_versions.id IN (r.base_state_id, r.head_state_id) OR state_versions.run_id = r.id)`
	unfinished := model.UnfinishedStatuses()
	return StateVersions.ids(tx, where("status = ? AND created_at < ?", model.StateFinalized, before).
		andIf(only != "", "id = ?", only).
		and("NOT EXISTS (SELECT 1 FROM workspaces w WHERE w.id = state_versions.workspace_id AND w.current_state_id = state_versions.id)").
		and("EXISTS (SELECT 1 "+later+" AND s.created_at < ?)", before).
		and("EXISTS (SELECT 1 "+later+" LIMIT 1 OFFSET ?)", newest-1).
		and("NOT EXISTS ("+needed+")", append(model.UnfinishedStatuses(), model.RunErrored, model.RunCanceled), unfinished))
}

// SharesFiles tells whether another of a Stack's configurations runs the same blob.
func (tx *Tx) SharesFiles(version *model.ConfigurationVersion) (bool, error) {
	sharing := where("workspace_id = ? AND blob_id = ? AND id <> ?", version.WorkspaceID, version.BlobID, version.ID)
	others, err := Configurations.count(tx, sharing)
	return others > 0, err
}
