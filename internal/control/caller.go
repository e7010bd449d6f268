package control

import (
	"context"
	"errors"
	"time"

	"github.com/loam-iac/loam/internal/identity"
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// Caller is whoever makes a request. The zero Caller may do nothing.
type Caller struct {
	token    model.Token
	link     identity.Link
	isServer bool
	// Origin is the label that the request gave itself. It comes back in the events that it causes.
	Origin string
}

// theServer acts on its own behalf.
var theServer = Caller{isServer: true}

var errBadToken = model.Unauthorized("the token is unknown, revoked or expired")

// Authenticate finds the caller that holds a bearer token.
func (c *Service) Authenticate(ctx context.Context, bearer string) (Caller, error) {
	if bearer == "" {
		return Caller{}, model.Unauthorized(`the request has no "Authorization: Bearer" header`)
	}
	var token *model.Token
	err := c.store.View(ctx, func(tx *store.Tx) (err error) {
		token, err = tx.TokenByHash(identity.HashToken(bearer))
		return err
	})
	if err != nil {
		return Caller{}, err
	}
	now := c.now()
	if token == nil || token.Expired(now) {
		return Caller{}, errBadToken
	}
	if token.ActorID()+token.PoolID != "" && now.Sub(token.LastUsedAt) > time.Minute {
		err = c.store.Update(ctx, func(tx *store.Tx) error { return tx.TouchToken(token.ID, now) })
	}
	return Caller{token: *token}, err
}

// recheckToken is for requests that stay open, during which their token may be revoked.
func (s *Session) recheckToken() error {
	token, err := store.Tokens.Get(s.tx, s.caller.token.ID)
	if errors.Is(err, model.ErrNotFound) || (err == nil && (token.Expired(s.now) || token.Hash != s.caller.token.Hash)) {
		return errBadToken
	}
	return err
}

// actorID is the id of the user or team that acts, and empty for anyone else.
func (s *Session) actorID() string { return s.caller.token.ActorID() }

// Account returns the caller as a user.
func (s *Session) Account() (*model.User, error) {
	if s.actorID() == "" {
		return nil, store.Users.NotFound()
	}
	return s.actor(s.actorID())
}

// actor returns the user with this id, or the user that stands for the team with this id.
func (s *Session) actor(id string) (*model.User, error) {
	team, err := store.Teams.Get(s.tx, id)
	if err == nil {
		return &model.User{ID: id, Username: "api-team_" + team.Name}, nil
	}
	if !errors.Is(err, model.ErrNotFound) {
		return nil, err
	}
	user, err := store.Users.Get(s.tx, id)
	if errors.Is(err, model.ErrNotFound) {
		return &model.User{ID: id, Username: "deleted"}, nil
	}
	return user, err
}
