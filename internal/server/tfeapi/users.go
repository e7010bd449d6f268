package tfeapi

import (
	"strings"

	"github.com/loam-iac/loam/internal/control"
	"github.com/loam-iac/loam/internal/model"
)

func userRoutes() []route {
	return []route{
		one("GET /account/details", userResource, func(r *request) (*model.User, error) { return r.Account() }),
		paged("GET /organizations/{id}/organization-memberships", membershipResource, func(r *request) (model.List[model.Membership], error) {
			return r.Memberships(r.id(), control.NameFilter{Search: r.query("q"), Names: r.queryList("filter[email]")}, r.page)
		}),
		one("POST /organizations/{id}/organization-memberships", membershipResource, func(r *request) (*model.Membership, error) {
			var invited struct {
				Email string `json:"email"`
			}
			if err := r.patch(&invited); err != nil {
				return nil, err
			}
			return r.CreateMembership(r.id(), invited.Email)
		}),
		one("GET /organization-memberships/{id}", membershipResource, byID((*control.Session).Membership)),
		removal("/organization-memberships/{id}", (*control.Session).DeleteMembership),
	}
}

type userAttributes struct {
	Username         string `json:"username"`
	Email            string `json:"email"`
	IsSiteAdmin      bool   `json:"is-site-admin"`
	IsServiceAccount bool   `json:"is-service-account"`
}

func userOf(u *model.User) resource {
	return newResource("users", u.ID, userAttributes{u.Username, u.Email, u.ID == model.AdminUserID, strings.HasPrefix(u.ID, "team-")}, nil)
}

func userResource(_ *request, u *model.User) (resource, error) { return userOf(u), nil }

type membershipAttributes struct {
	Email  string `json:"email"`
	Status string `json:"status"`
}

func membershipResource(r *request, m *model.Membership) (resource, error) {
	user, err := r.Member(m)
	if err != nil {
		return resource{}, err
	}
	return newResource("organization-memberships", m.ID, membershipAttributes{user.Email, "active"}, relationships{
		"organization": toOne("organizations", m.Organization), "user": toResource(userOf(user)),
	}), nil
}
