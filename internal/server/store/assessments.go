package store

import (
	"time"

	"github.com/loam-iac/loam/internal/server/model"
)

// Assessments has a row for each workspace that was ever assessed.
var Assessments = newTable[model.Assessment]("assessments", "assessment result", idTaken)

// DueForAssessment returns the ids of the idle workspaces that ask for assessments and had none since a time.
// If only is set, it looks at that workspace alone.
func (tx *Tx) DueForAssessment(since time.Time, only string) ([]string, error) {
	const assessed = `SELECT 1 FROM assessments a JOIN runs r ON r.id = a.started_run_id
		WHERE a.id = workspaces.id AND (a.started_at > ? OR r.status IN (?))`
	return Workspaces.ids(tx, where("assessments_enabled OR organization IN (SELECT name FROM organizations WHERE assessments_enforced)").
		andIf(only != "", "id = ?", only).
		and("stack_id IS NULL AND execution_mode <> ? AND locked_by = ''", model.ExecuteLocal).
		and("current_state_id <> '' AND current_configuration_id <> ''").
		and("NOT EXISTS ("+assessed+")", since, model.UnfinishedStatuses()))
}

// AssessmentsOf returns the assessments of the workspaces of an organization that the caller may see.
func (tx *Tx) AssessmentsOf(organization string, visible *Visible) ([]*model.Assessment, error) {
	workspaces := workspaceQuery(organization, WorkspaceFilter{}, visible)
	return Assessments.all(tx, where("id IN (SELECT id FROM workspaces"+workspaces.filter()+")", workspaces.args...).by("id"))
}
