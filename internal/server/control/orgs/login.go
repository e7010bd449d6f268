package orgs

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"time"

	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/signing"
	"github.com/loam-iac/loam/internal/server/store"
)

// loginCodeLife is the time between a person's consent and the CLI's call for its token.
const loginCodeLife = 2 * time.Minute

// BeginLogin returns a code that the holder of a PKCE verifier can exchange, once, for a token of the caller's user.
func BeginLogin(s *session.Session, challenge string) (string, error) {
	if s.Caller.Token().UserID == "" {
		return "", model.Invalid("", "only a person can log a CLI in; give it a team's token in TF_TOKEN_<host> instead")
	}
	if err := s.Audit("login", s.ActorSubject()); err != nil {
		return "", err
	}
	return s.IssueToken(&model.Token{
		Kind: model.TokenLogin, UserID: s.Caller.Token().UserID, Description: challenge, ExpiresAt: s.Now.Add(loginCodeLife),
	})
}

// FinishLogin exchanges a code for a token.
func FinishLogin(ctx context.Context, c *session.Service, code, verifier string) (value string, err error) {
	refusal := model.Unauthorized("the code is wrong, used or expired; log in again")
	sum := sha256.Sum256([]byte(verifier))
	err = c.Update(ctx, session.TheServer, func(s *session.Session) error {
		grant, err := s.Tx.TokenByHash(signing.HashToken(code))
		if err != nil {
			return err
		}
		if grant == nil || grant.Kind != model.TokenLogin || grant.Expired(s.Now) ||
			grant.Description != base64.RawURLEncoding.EncodeToString(sum[:]) {
			return refusal
		}
		if value, err = s.IssueToken(&model.Token{Kind: model.TokenUser, UserID: grant.UserID, Description: "Command-line login"}); err != nil {
			return err
		}
		return store.Tokens.Delete(s.Tx, grant.ID)
	})
	return value, err
}
