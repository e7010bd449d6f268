package tfeapi

import (
	"time"

	"github.com/loam-iac/loam/internal/control"
	"github.com/loam-iac/loam/internal/model"
)

func connectionRoutes() []route {
	list := func(r *request) (model.List[model.Connection], error) { return r.Connections(r.id(), r.page) }
	return []route{
		paged("GET /organizations/{id}/oauth-clients", oauthClientResource, list),
		one("POST /organizations/{id}/oauth-clients", oauthClientResource, func(r *request) (*model.Connection, error) {
			return r.CreateConnection(r.id(), r.editConnection)
		}),
		one("GET /oauth-clients/{id}", oauthClientResource, byID((*control.Session).Connection)),
		one("PATCH /oauth-clients/{id}", oauthClientResource, func(r *request) (*model.Connection, error) {
			return r.UpdateConnection(r.id(), r.editConnection)
		}),
		removal("/oauth-clients/{id}", (*control.Session).DeleteConnection),
		paged("GET /organizations/{id}/oauth-tokens", oauthTokenResource, list),
		one("GET /oauth-tokens/{id}", oauthTokenResource, byID((*control.Session).ConnectionByToken)),
	}
}

type oauthClientAttributes struct {
	model.ConnectionSettings
	OrganizationScoped bool `json:"organization-scoped"`
}

func (r *request) editConnection(settings *model.ConnectionSettings) error {
	given := oauthClientAttributes{*settings, true}
	if err := r.patch(&given); err != nil {
		return err
	}
	if *settings = given.ConnectionSettings; !given.OrganizationScoped {
		return model.Invalid("organization-scoped", "loam does not support an OAuth client that is not organization-scoped")
	}
	return nil
}

func oauthClientResource(r *request, c *model.Connection) (resource, error) {
	attributes, related := oauthClientAttributes{c.ConnectionSettings, true}, inOrganization(c.Organization)
	attributes.Token = ""
	var err error
	related["oauth-tokens"], err = toEntities(r, oauthTokenResource, []*model.Connection{c})
	return newResource("oauth-clients", c.ID, attributes, related), err
}

func oauthTokenResource(_ *request, c *model.Connection) (resource, error) {
	return newResource("oauth-tokens", c.TokenID, map[string]time.Time{"created-at": c.CreatedAt},
		relationships{"oauth-client": toOne("oauth-clients", c.ID)}), nil
}
