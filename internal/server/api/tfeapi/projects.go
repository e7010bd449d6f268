package tfeapi

import (
	"time"

	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func projectRoutes() []route {
	return []route{
		paged("GET /organizations/{id}/projects", projectResource, func(r *request) (model.List[model.Project], error) {
			return orgs.Projects(r.Session, r.id(), r.nameFilter(), r.taggedFilter(), r.page)
		}),
		one("POST /organizations/{id}/projects", projectResource, boundProject(orgs.CreateProject)),
		one("GET /projects/{id}", projectResource, byID(orgs.Project)),
		one("PATCH /projects/{id}", projectResource, boundProject(orgs.UpdateProject)),
		actionOn("DELETE /projects/{id}", orgs.DeleteProject),
	}
}

// boundProject is edited, and then gives the project the request's tag bindings.
func boundProject(
	use func(*session.Session, string, session.Edit[model.ProjectSettings]) (*model.Project, error),
) func(*request) (*model.Project, error) {
	return func(r *request) (*model.Project, error) {
		p, err := edited(use)(r)
		if err != nil {
			return nil, err
		}
		return p, r.replaceBindings(p.ID)
	}
}

type projectAttributes struct {
	model.ProjectSettings
	CreatedAt time.Time `json:"created-at"`
}

func projectResource(r *request, p *model.Project) (_ resource, err error) {
	related := inOrganization(p.Organization)
	related["effective-tag-bindings"], err = r.effectiveBindings(p.ID)
	return newResource("projects", p.ID, projectAttributes{p.ProjectSettings, p.CreatedAt}, related), err
}
