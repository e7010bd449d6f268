package issuer

import (
	"context"
	"time"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/signing"
	"github.com/loam-iac/loam/internal/server/store"
)

// A key signs for keyLife. It stays published for keyAfterlife more, which outlasts its last tokens.
const (
	keyLife      = 90 * 24 * time.Hour
	keyAfterlife = 24 * time.Hour
)

// Address is the address that identity tokens name.
func Address(c *session.Service) string { return c.Config.BaseURL }

// KeySet returns the JWKS that verifies identity tokens.
func KeySet(ctx context.Context, c *session.Service) ([]byte, error) {
	keys, err := Keys(ctx, trusted.ServiceOf(c))
	if err != nil {
		return nil, err
	}
	return signing.KeySet(keys)
}

// Keys returns the published keys, the one that signs first. It makes a new one when that is due.
func Keys(ctx context.Context, c trusted.Service) ([]signing.Key, error) {
	var stored []*model.SigningKey
	read := func(s *session.Session) (err error) { stored, err = s.Tx.AllSigningKeys(); return err }
	isDue := func() bool { return len(stored) == 0 || c.Now().Sub(stored[0].CreatedAt) > keyLife }
	err := c.View(ctx, session.TheServer, read)
	if err == nil && isDue() {
		err = c.Update(ctx, session.TheServer, func(s *session.Session) error {
			if err := read(s); err != nil || !isDue() {
				return err
			}
			if err := RotateKey(s); err != nil {
				return err
			}
			return read(s)
		})
	}
	var keys []signing.Key
	for i, key := range stored {
		if i == 0 || c.Now().Sub(stored[i-1].CreatedAt) < keyAfterlife {
			keys = append(keys, signing.Key{ID: key.ID, Private: key.Private})
		}
	}
	return keys, err
}

// RotateKey makes identity tokens be signed with a new key.
func RotateKey(s *session.Session) error {
	if !s.Rights.IsAdmin {
		return store.SigningKeys.NotFound()
	}
	if err := s.Audit("rotate", model.AuditSubject{ResourceType: "signing_key"}); err != nil {
		return err
	}
	private, err := signing.NewPrivateKey()
	if err != nil {
		return err
	}
	return store.SigningKeys.Insert(s.Tx, &model.SigningKey{ID: model.NewID("key"), Private: private, CreatedAt: s.Now})
}
