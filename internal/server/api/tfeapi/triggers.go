package tfeapi

import (
	"time"

	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/model"
)

func triggerRoutes() []route {
	return []route{
		listed("GET /workspaces/{id}/run-triggers", triggerResource, func(r *request) ([]*model.RunTrigger, error) {
			direction := r.query("filter[run-trigger][type]")
			triggers, err := runs.RunTriggers(r.Session, r.id(), direction == "outbound")
			if err == nil && direction != "inbound" && direction != "outbound" {
				err = model.Malformed(`filter[run-trigger][type] must be "inbound" or "outbound"`)
			}
			return triggers, err
		}),
		one("POST /workspaces/{id}/run-triggers", triggerResource, func(r *request) (*model.RunTrigger, error) {
			return runs.CreateRunTrigger(r.Session, r.id(), r.related("sourceable"))
		}),
		one("GET /run-triggers/{id}", triggerResource, byID(runs.RunTrigger)),
		actionOn("DELETE /run-triggers/{id}", runs.DeleteRunTrigger),
	}
}

type triggerAttributes struct {
	WorkspaceName string    `json:"workspace-name"`
	SourceName    string    `json:"sourceable-name"`
	CreatedAt     time.Time `json:"created-at"`
}

func triggerResource(r *request, t *model.RunTrigger) (resource, error) {
	workspace, source, err := runs.DescribeRunTrigger(r.Session, t)
	return newResource("run-triggers", t.ID, triggerAttributes{workspace, source, t.CreatedAt}, relationships{
		"workspace": toOne("workspaces", t.WorkspaceID), "sourceable": toOne("workspaces", t.SourceID),
	}), err
}
