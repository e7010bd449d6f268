package tfeapi

import (
	"github.com/loam-iac/loam/internal/control"
	"github.com/loam-iac/loam/internal/model"
)

func teamRoutes() []route {
	return []route{
		listed("GET /organizations/{id}/teams", teamResource, func(r *request) ([]*model.Team, error) { return r.Teams(r.id(), r.nameFilter()) }),
		one("POST /organizations/{id}/teams", teamResource, edited((*control.Session).CreateTeam)),
		one("GET /teams/{id}", teamResource, byID((*control.Session).Team)),
		one("PATCH /teams/{id}", teamResource, edited((*control.Session).UpdateTeam)),
		removal("/teams/{id}", (*control.Session).DeleteTeam),
	}
}

func teamResource(_ *request, t *model.Team) (resource, error) {
	return newResource("teams", t.ID, t.TeamSettings, inOrganization(t.Organization)), nil
}
