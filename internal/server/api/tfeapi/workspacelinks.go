package tfeapi

import (
	"strings"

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
	for method := range linkChanges {
		routes = append(routes, linking(method+links+"remote-state-consumers", workspaces.ChangeStateConsumers))
	}
	return routes
}

// linking is action for a use case that changes a list of links by the ids in the request, as the pattern's method says.
func linking(pattern string, use func(*session.Session, string, session.LinkChange, []string) error) route {
	method, _, _ := strings.Cut(pattern, " ")
	return action(pattern, func(r *request) error { return use(r.Session, r.id(), linkChanges[method], idsOf(r.items())) })
}
