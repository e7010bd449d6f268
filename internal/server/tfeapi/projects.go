package tfeapi

import (
	"time"

	"github.com/loam-iac/loam/internal/control"
	"github.com/loam-iac/loam/internal/model"
)

func projectRoutes() []route {
	return []route{
		paged("GET /organizations/{id}/projects", projectResource, func(r *request) (model.List[model.Project], error) {
			return r.Projects(r.id(), r.nameFilter(), r.page)
		}),
		one("POST /organizations/{id}/projects", projectResource, edited((*control.Session).CreateProject)),
		one("GET /projects/{id}", projectResource, byID((*control.Session).Project)),
		one("PATCH /projects/{id}", projectResource, edited((*control.Session).UpdateProject)),
		removal("/projects/{id}", (*control.Session).DeleteProject),
	}
}

type projectAttributes struct {
	model.ProjectSettings
	CreatedAt time.Time `json:"created-at"`
}

func projectResource(_ *request, p *model.Project) (resource, error) {
	return newResource("projects", p.ID, projectAttributes{p.ProjectSettings, p.CreatedAt}, inOrganization(p.Organization)), nil
}
