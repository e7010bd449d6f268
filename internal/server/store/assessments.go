package store

import (
	"fmt"
	"time"

	"github.com/loam-iac/loam/internal/server/model"
)

// Assessments has a row for each workspace that was ever assessed.
var Assessments = newTable[model.Assessment]("assessments", "assessment result", idTaken)

// DueForAssessment returns some of the idle workspaces that ask for assessments and had none since a time.
func (tx *Tx) DueForAssessment(since time.Time, most int) ([]*model.Workspace, error) {
	return Workspaces.read(tx, where("assessments_enabled OR organization IN (SELECT name FROM organizations WHERE assessments_enforced)").
		and("stack_id IS NULL AND execution_mode <> ? AND locked_by = ''", model.ExecuteLocal).
		and("current_state_id <> '' AND current_configuration_id <> ''").
		and("NOT EXISTS (SELECT 1 FROM assessments a JOIN runs r ON r.id = a.started_run_id WHERE a.id = workspaces.id AND (a.started_at > "+
			"? OR r.status IN (?)))",
			since, model.UnfinishedStatuses()), fmt.Sprint(" LIMIT ", most))
}

// AssessmentsOf returns the assessments of the workspaces of an organization that the caller may see.
func (tx *Tx) AssessmentsOf(organization string, visible *Visible) ([]*model.Assessment, error) {
	workspaces := workspaceQuery(organization, WorkspaceFilter{}, visible)
	return Assessments.all(tx, where("id IN (SELECT id FROM workspaces"+workspaces.filter()+")", workspaces.args...).by("id"))
}
