package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/signing"
	"github.com/loam-iac/loam/internal/server/store"
)

// Bootstrap is what a server makes sure of each time it starts. Empty fields change nothing.
type Bootstrap struct {
	// AdminToken and AgentToken replace the ones given at an earlier start.
	AdminToken string
	AgentToken string
	// LocalAgentToken is a second token of the built-in pool, for the server's own agents.
	LocalAgentToken string
	Organization    string
}

const minGivenToken = 8

// SetUp creates the administrator and the built-in pool. If the administrator is new and was
// given no token, it returns one, which cannot be had again.
func SetUp(ctx context.Context, c *session.Service, b Bootstrap) (generatedToken string, err error) {
	err = c.Update(ctx, session.TheServer, func(s *session.Session) error {
		_, err := store.Users.Get(s.Tx, model.AdminUserID)
		if errors.Is(err, model.ErrNotFound) {
			if b.AdminToken == "" {
				generatedToken = signing.NewToken()
				b.AdminToken = generatedToken
			}
			err = createBuiltins(s)
		}
		if err != nil {
			return err
		}
		if err := runs.StopRestoredRuns(trusted.Of(s)); err != nil {
			return err
		}
		agent := model.Token{Kind: model.TokenAgent, PoolID: model.BuiltinPoolID}
		if err := errors.Join(
			setToken(s, "at-administrator", "admin token", b.AdminToken, model.Token{Kind: model.TokenUser, UserID: model.AdminUserID}),
			setToken(s, "at-builtin", "agent token", b.AgentToken, agent),
			setToken(s, "at-local", "local agent token", b.LocalAgentToken, agent),
		); err != nil || b.Organization == "" {
			return err
		}
		if _, err = store.Organizations.Get(s.Tx, b.Organization); errors.Is(err, model.ErrNotFound) {
			_, err = orgs.Create(s, func(o *model.OrganizationSettings) error { o.Name = b.Organization; return nil })
		}
		return err
	})
	return generatedToken, err
}

func createBuiltins(s *session.Session) error {
	if err := store.Users.Insert(s.Tx, &model.User{ID: model.AdminUserID, UserSettings: model.UserSettings{Username: "admin"}}); err != nil {
		return err
	}
	return store.AgentPools.Insert(s.Tx, &model.AgentPool{
		ID: model.BuiltinPoolID, AgentPoolSettings: model.AgentPoolSettings{Name: "built-in"}, CreatedAt: s.Now,
	})
}

func setToken(s *session.Session, id, description, value string, token model.Token) error {
	if value == "" {
		return nil
	}
	if len(value) < minGivenToken {
		return fmt.Errorf("the %s needs at least %d characters", description, minGivenToken)
	}
	token.ID = id
	token.Description = description
	token.Hash = signing.HashToken(value)
	token.CreatedAt = s.Now
	if err := store.Tokens.Put(s.Tx, &token); err != nil {
		return fmt.Errorf("the %s: %w", description, err)
	}
	return nil
}
