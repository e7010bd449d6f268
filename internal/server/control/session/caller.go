package session

import (
	"context"
	"time"

	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/signing"
	"github.com/loam-iac/loam/internal/server/store"
)

// Caller is whoever makes a request. The zero Caller may do nothing.
type Caller struct {
	token    model.Token
	link     signing.Link
	isServer bool
	// session is set for a browser.
	session *model.ConsoleSession
	// Origin is the label that the request gave itself. It comes back in the events that it causes.
	Origin string
}

// TheServer acts on its own behalf, with every right.
var TheServer = Caller{isServer: true}

var errBadToken = model.Unauthorized("the token is unknown, revoked or expired")

// Authenticate finds the caller that holds a bearer token.
func (c *Service) Authenticate(ctx context.Context, bearer string) (Caller, error) {
	if bearer == "" {
		return Caller{}, model.Unauthorized(`the request has no "Authorization: Bearer" header`)
	}
	var token *model.Token
	err := c.Store.View(ctx, func(tx *store.Tx) (err error) {
		token, err = tx.TokenByHash(signing.HashToken(bearer))
		return err
	})
	if err != nil {
		return Caller{}, err
	}
	now := c.Now()
	if token == nil || token.Expired(now) || token.Kind == model.TokenLogin {
		return Caller{}, errBadToken
	}
	if token.ActorID()+token.PoolID != "" && now.Sub(token.LastUsedAt) > time.Minute {
		c.noteUse(token.ID)
	}
	return Caller{token: *token}, nil
}

// noteUse does not wait, as a read must not wait for a write. If it is dropped, the token's next use is noted.
func (c *Service) noteUse(tokenID string) {
	select {
	case c.usedTokens <- tokenID:
	default:
	}
}

// RecordTokenUse stores when tokens were last used, until ctx ends.
func (c *Service) RecordTokenUse(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case id := <-c.usedTokens:
			// After a failure the token's next use is noted again.
			_ = c.Store.TouchToken(context.WithoutCancel(ctx), id, c.Now())
		}
	}
}

// RecheckToken is for requests that stay open, during which their token may be revoked.
func (s *Session) RecheckToken() error {
	if s.Caller.session != nil {
		_, err := sessionCaller(s.Tx, s.Caller.session.Hash, s.Now)
		return err
	}
	token, err := store.Tokens.Find(s.Tx, s.Caller.token.ID)
	if err == nil && (token == nil || token.Expired(s.Now) || token.Hash != s.Caller.token.Hash) {
		return errBadToken
	}
	return err
}

// Token is the token that the caller showed, if any.
func (c Caller) Token() model.Token { return c.token }

// Link is the signed link that the caller showed, if any.
func (c Caller) Link() signing.Link { return c.link }

// ActorTokenID is the id of the caller's token if a user, a team or an organization acts through it, and otherwise empty.
func (c Caller) ActorTokenID() string {
	if c.token.ActorID() == "" {
		return ""
	}
	return c.token.ID
}

// Known tells whether the caller showed a token or a link.
func (c Caller) Known() bool { return c.token.ID != "" || c.link.ID != "" }

// JobLock is the lock of the workspace whose job's token the caller holds.
func (c Caller) JobLock() Lock { return RootOf(c.token.JobID) }

// MustHoldJob refuses any token but a job's. It needs no transaction, so it can come before a large body is read.
func (c Caller) MustHoldJob() error {
	if c.token.Kind != model.TokenJob {
		return model.Unauthorized("this route takes the token of a claimed job")
	}
	return nil
}

// IssueToken stores a token and returns its value, which is not kept.
func (s *Session) IssueToken(token *model.Token) (string, error) {
	value := signing.NewToken()
	token.ID = model.NewID("at")
	token.Hash = signing.HashToken(value)
	token.CreatedAt = s.Now
	return value, store.Tokens.Insert(s.Tx, token)
}
