package tfeapi

import (
	"time"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/model"
)

func connectionRoutes() []route {
	list := pageByID(orgs.Connections)
	return []route{
		paged("GET /organizations/{id}/oauth-clients", oauthClientResource, list),
		one("POST /organizations/{id}/oauth-clients", oauthClientResource, editedBy(orgs.CreateConnection, (*request).editConnection)),
		one("GET /oauth-clients/{id}", oauthClientResource, byID(orgs.Connection)),
		one("PATCH /oauth-clients/{id}", oauthClientResource, editedBy(orgs.UpdateConnection, (*request).editConnection)),
		actionOn("DELETE /oauth-clients/{id}", orgs.DeleteConnection),
		paged("GET /organizations/{id}/oauth-tokens", oauthTokenResource, list),
		one("GET /oauth-tokens/{id}", oauthTokenResource, byID(orgs.ConnectionByToken)),
		one("PATCH /oauth-tokens/{id}", oauthTokenResource, func(r *request) (*model.Connection, error) {
			c, err := orgs.ConnectionByToken(r.Session, r.id())
			if err != nil {
				return nil, err
			}
			return orgs.UpdateConnection(r.Session, c.ID, func(draft *orgs.ConnectionDraft) error {
				given := struct {
					Key string `json:"ssh-key"`
				}{draft.SSHKey}
				err := r.patch(&given)
				draft.SSHKey = given.Key
				return err
			})
		}),
	}
}

func (r *request) editConnection(draft *orgs.ConnectionDraft) error {
	also := struct {
		OrganizationScoped bool `json:"organization-scoped"`
	}{true}
	err := r.patch(draft, &also)
	if err == nil && !also.OrganizationScoped {
		return model.Invalid("organization-scoped", "loam does not support an OAuth client that is not organization-scoped")
	}
	return err
}

type oauthClientAttributes struct {
	model.ConnectionSettings
	OrganizationScoped bool                     `json:"organization-scoped"`
	KnownHosts         string                   `json:"ssh-known-hosts"`
	WebhookURL         string                   `json:"callback-url"`
	Failing            bool                     `json:"failing"`
	Problems           []orgs.RepositoryProblem `json:"problems"`
	CreatedAt          time.Time                `json:"created-at"`
}

func oauthClientResource(r *request, c *model.Connection) (resource, error) {
	details, err := orgs.DescribeConnection(r.Session, c)
	if err != nil {
		return resource{}, err
	}
	attributes := oauthClientAttributes{
		c.ConnectionSettings, true, details.KnownHosts, r.call.BaseURL + loamapi.WebhookPath(c.ID),
		details.Failing, details.Problems, c.CreatedAt,
	}
	attributes.Token = ""
	related := inOrganization(c.Organization)
	related["projects"] = none
	related["oauth-tokens"], err = toEntities(r, oauthTokenResource, []*model.Connection{c})
	return newResource("oauth-clients", c.ID, attributes, related), err
}

type oauthTokenAttributes struct {
	HasSSHKey bool      `json:"has-ssh-key"`
	CreatedAt time.Time `json:"created-at"`
}

func oauthTokenResource(r *request, c *model.Connection) (resource, error) {
	details, err := orgs.DescribeConnection(r.Session, c)
	return newResource("oauth-tokens", c.TokenID, oauthTokenAttributes{details.HasSSHKey, c.CreatedAt},
		relationships{"oauth-client": toOne("oauth-clients", c.ID)}), err
}
