package tfeapi

import (
	"time"

	"github.com/loam-iac/loam/internal/control"
	"github.com/loam-iac/loam/internal/model"
)

// newToken is a token with the value that is shown this once.
type newToken struct {
	*model.Token
	value string
}

func tokenRoutes() []route {
	pool := func(r *request) control.TokenOwner { return control.TokenOwner{PoolID: r.id()} }
	team := func(r *request) control.TokenOwner { return control.TokenOwner{TeamID: r.id()} }
	return []route{
		whole("GET /agent-pools/{id}/authentication-tokens", tokenResource, func(r *request) ([]*model.Token, error) { return r.Tokens(pool(r)) }),
		one("POST /agent-pools/{id}/authentication-tokens", newTokenResource, createToken(pool)),
		one("POST /teams/{id}/authentication-tokens", newTokenResource, createToken(team)),
		one("POST /teams/{id}/authentication-token", newTokenResource, createToken(team)),
		one("GET /teams/{id}/authentication-token", tokenResource, byID((*control.Session).SoleTeamToken)),
		action("DELETE /teams/{id}/authentication-token", func(r *request) error {
			token, err := r.SoleTeamToken(r.id())
			if err != nil {
				return err
			}
			return r.DeleteToken(token.ID)
		}),
		one("GET /authentication-tokens/{id}", tokenResource, byID((*control.Session).Token)),
		removal("/authentication-tokens/{id}", (*control.Session).DeleteToken),
	}
}

func createToken(owner func(*request) control.TokenOwner) func(*request) (*newToken, error) {
	return func(r *request) (*newToken, error) {
		var draft control.TokenDraft
		if err := r.patch(&draft); err != nil {
			return nil, err
		}
		token, value, err := r.CreateToken(owner(r), draft)
		return &newToken{token, value}, err
	}
}

type tokenAttributes struct {
	Description string    `json:"description"`
	Value       string    `json:"token,omitempty"`
	CreatedAt   time.Time `json:"created-at"`
	LastUsedAt  time.Time `json:"last-used-at,omitzero"`
	ExpiresAt   time.Time `json:"expired-at,omitzero"`
}

func tokenResource(r *request, t *model.Token) (resource, error) {
	return newTokenResource(r, &newToken{Token: t})
}

func newTokenResource(_ *request, t *newToken) (resource, error) {
	return newResource("authentication-tokens", t.ID, tokenAttributes{t.Description, t.value, t.CreatedAt, t.LastUsedAt, t.ExpiresAt.UTC()},
		relationships{"team": toOne("teams", t.TeamID)}), nil
}
