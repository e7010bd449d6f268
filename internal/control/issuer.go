package control

import (
	"context"
	"time"

	"github.com/loam-iac/loam/internal/identity"
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// A key signs for keyLife. It stays published for keyAfterlife more, which outlasts its last tokens.
const (
	keyLife      = 90 * 24 * time.Hour
	keyAfterlife = 24 * time.Hour
)

// Issuer is the address that identity tokens name.
func (c *Service) Issuer() string { return c.config.BaseURL }

// KeySet returns the JWKS that verifies identity tokens.
func (c *Service) KeySet(ctx context.Context) ([]byte, error) {
	keys, err := c.signingKeys(ctx)
	if err != nil {
		return nil, err
	}
	return identity.KeySet(keys)
}

// signingKeys returns the published keys, the one that signs first. It makes a new one when that is due.
func (c *Service) signingKeys(ctx context.Context) ([]identity.Key, error) {
	var stored []*model.SigningKey
	read := func(s *Session) (err error) { stored, err = s.tx.AllSigningKeys(); return err }
	isDue := func() bool { return len(stored) == 0 || c.now().Sub(stored[0].CreatedAt) > keyLife }
	err := c.View(ctx, theServer, read)
	if err == nil && isDue() {
		err = c.Update(ctx, theServer, func(s *Session) error {
			if err := read(s); err != nil || !isDue() {
				return err
			}
			if err := s.RotateSigningKey(); err != nil {
				return err
			}
			return read(s)
		})
	}
	var keys []identity.Key
	for i, key := range stored {
		if i == 0 || c.now().Sub(stored[i-1].CreatedAt) < keyAfterlife {
			keys = append(keys, identity.Key{ID: key.ID, Private: key.Private})
		}
	}
	return keys, err
}

// RotateSigningKey makes identity tokens be signed with a new key.
func (s *Session) RotateSigningKey() error {
	if !s.rights.isAdmin {
		return store.SigningKeys.NotFound()
	}
	private, err := identity.NewPrivateKey()
	if err != nil {
		return err
	}
	return store.SigningKeys.Insert(s.tx, &model.SigningKey{ID: model.NewID("key"), Private: private, CreatedAt: s.now})
}
