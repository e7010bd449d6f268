package tfeapi

import (
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/model"
)

func teamRoutes() []route {
	routes := []route{
		listed("GET /organizations/{id}/teams", teamResource, func(r *request) ([]*model.Team, error) {
			return orgs.Teams(r.Session, r.id(), r.nameFilter())
		}),
		one("POST /organizations/{id}/teams", teamResource, edited(orgs.CreateTeam)),
		one("GET /teams/{id}", teamResource, byID(orgs.Team)),
		one("PATCH /teams/{id}", teamResource, edited(orgs.UpdateTeam)),
		actionOn("DELETE /teams/{id}", orgs.DeleteTeam),
	}
	for _, method := range []string{"POST", "DELETE"} {
		routes = append(routes,
			linking(method+" /teams/{id}/relationships/users", orgs.ChangeTeamMembers),
			linking(method+" /teams/{id}/relationships/organization-memberships", orgs.ChangeTeamMembers),
		)
	}
	return routes
}

type teamAttributes struct {
	model.TeamSettings
	UserCount   int             `json:"users-count"`
	Permissions map[string]bool `json:"permissions"`
}

var teamPermissions = map[string]model.Permissions{"can-destroy": model.ManageTeams, "can-update-membership": model.ManageMembership}

func teamResource(r *request, t *model.Team) (resource, error) {
	members, err := orgs.TeamMembers(r.Session, t)
	userIDs, membershipIDs := make([]string, len(members)), make([]string, len(members))
	for i, m := range members {
		userIDs[i], membershipIDs[i] = m.UserID, m.ID
	}
	related := inOrganization(t.Organization)
	related["users"], related["organization-memberships"] = toMany("users", userIDs), toMany("organization-memberships", membershipIDs)
	can := r.Can(model.Scope{Organization: t.Organization})
	return newResource("teams", t.ID, teamAttributes{t.TeamSettings, len(members), permissions(teamPermissions, can)}, related), err
}
