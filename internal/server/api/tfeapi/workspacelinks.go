package tfeapi

import (
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

var linkChanges = map[string]session.LinkChange{"POST": session.AddLinks, "DELETE": session.RemoveLinks, "PATCH": session.ReplaceLinks}

func workspaceLinkRoutes() []route {
	const links = " /workspaces/{id}/relationships/"
	routes := []route{
		paged("GET"+links+"remote-state-consumers", workspaceResource, pageByID(workspaces.StateConsumers)),
		one("PATCH"+links+"ssh-key", workspaceResource, func(r *request) (*model.Workspace, error) {
			var key identifier
			if err := r.patch(&key); err != nil {
				return nil, err
			}
			return workspaces.AssignSSHKey(r.Session, r.id(), key.ID)
		}),
	}
	for method, change := range linkChanges {
		routes = append(routes,
			action(method+links+"remote-state-consumers", func(r *request) error {
				return workspaces.ChangeStateConsumers(r.Session, r.id(), change, idsOf(r.items()))
			}),
		)
	}
	return routes
}
