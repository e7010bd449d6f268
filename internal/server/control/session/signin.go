package session

import (
	"context"
	"time"

	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/signing"
	"github.com/loam-iac/loam/internal/server/store"
)

const (
	// SessionLife is how long a browser stays signed in.
	SessionLife = 12 * time.Hour
	// signInLinkLife is how long a link waits for its one use.
	signInLinkLife = time.Hour
)

var errNoSession = model.Unauthorized("the session has ended; sign in again")

// OpenSession stores a session and returns its secret, which is not kept.
func (s *Session) OpenSession(session model.ConsoleSession, life time.Duration) (string, error) {
	secret := signing.NewToken()
	session.ID = model.NewID("session")
	session.Hash = signing.HashToken(secret)
	session.ExpiresAt = s.Now.Add(life)
	if err := s.Tx.DeleteExpiredSessions(s.Now); err != nil {
		return "", err
	}
	return secret, store.ConsoleSessions.Insert(s.Tx, &session)
}

func maySignIn(token model.Token) error {
	if token.Kind != model.TokenUser && token.Kind != model.TokenTeam && token.Kind != model.TokenOrganization {
		return model.Unauthorized("the console takes the token of a user, a team or an organization")
	}
	return nil
}

// CreateSignInCode returns a code that signs one browser in as the caller's token.
func (s *Session) CreateSignInCode() (string, error) {
	if err := maySignIn(s.Caller.token); err != nil {
		return "", err
	}
	if err := s.Audit(model.ActionCreate, model.AuditSubject{ResourceType: "sign_in_link", ResourceID: s.Caller.token.ID}); err != nil {
		return "", err
	}
	return s.OpenSession(model.ConsoleSession{TokenHash: s.Caller.token.Hash, IsLink: true}, signInLinkLife)
}

// SignIn exchanges a token, or the code of a sign-in link, for the secret of a session.
func (c *Service) SignIn(ctx context.Context, tokenOrCode string) (secret string, err error) {
	hash := signing.HashToken(tokenOrCode)
	var caller Caller
	var link *model.ConsoleSession
	if err := c.Store.View(ctx, func(tx *store.Tx) (err error) {
		if link, err = tx.ConsoleSessionByHash(hash, c.Now()); err != nil {
			return err
		}
		if link != nil && link.IsLink {
			hash = link.TokenHash
		}
		token, err := tx.TokenByHash(hash)
		if err != nil {
			return err
		}
		if token == nil || token.Expired(c.Now()) {
			return model.Unauthorized("the token is unknown, revoked or expired, or the link has been used")
		}
		caller.token = *token
		return maySignIn(*token)
	}); err != nil {
		return "", err
	}
	err = c.Update(ctx, caller, func(s *Session) (err error) {
		if link != nil {
			if _, err := store.ConsoleSessions.Get(s.Tx, link.ID); err != nil {
				return err
			}
			if err := store.ConsoleSessions.Delete(s.Tx, link.ID); err != nil {
				return err
			}
		}
		c.noteUse(caller.token.ID)
		if err := s.Audit("sign_in", s.ActorSubject()); err != nil {
			return err
		}
		secret, err = s.OpenSession(model.ConsoleSession{TokenHash: hash}, SessionLife)
		return err
	})
	return secret, err
}

// AuthenticateSession finds the caller that a browser's session stands for.
func (c *Service) AuthenticateSession(ctx context.Context, secret string) (caller Caller, err error) {
	err = c.Store.View(ctx, func(tx *store.Tx) error {
		caller, err = sessionCaller(tx, signing.HashToken(secret), c.Now())
		return err
	})
	return caller, err
}

func sessionCaller(tx *store.Tx, hash string, now time.Time) (Caller, error) {
	session, err := tx.ConsoleSessionByHash(hash, now)
	switch {
	case err != nil:
		return Caller{}, err
	case session == nil || session.IsLink:
		return Caller{}, errNoSession
	case session.UserID != "":
		return Caller{session: session, token: model.Token{ID: session.ID, Kind: model.TokenUser, UserID: session.UserID}}, nil
	}
	token, err := tx.TokenByHash(session.TokenHash)
	if err != nil {
		return Caller{}, err
	}
	if token == nil || token.Expired(now) {
		return Caller{}, errNoSession
	}
	return Caller{session: session, token: *token}, nil
}

// SignOut ends the caller's session.
func (s *Session) SignOut() error {
	if s.Caller.session == nil {
		return errNoSession
	}
	if err := s.Audit("sign_out", s.ActorSubject()); err != nil {
		return err
	}
	return store.ConsoleSessions.Delete(s.Tx, s.Caller.session.ID)
}

// ActorSubject is the caller, as what an audit event is about.
func (s *Session) ActorSubject() model.AuditSubject {
	return model.AuditSubject{ResourceType: "user", ResourceID: s.ActorID()}
}

// ActAs has the rest of an anonymous session audited as the doing of a user who is signing in. It gives no rights.
func (s *Session) ActAs(userID, origin string) {
	s.Caller.token.UserID, s.Caller.Origin = userID, origin
}
