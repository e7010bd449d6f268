package store

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
)

// MinMasterKey is the fewest characters in a master key.
const MinMasterKey = 32

// keys encrypts with AES-256-GCM. The database holds its own random key, wrapped by the master key.
type keys struct {
	wrapped []byte
	data    cipher.AEAD
	signing []byte
	digests []byte
	// folder holds the database's objects in a bucket. A restored copy has another, so neither removes what the other needs.
	folder string
}

// openKeys unwraps the database's key, or makes one if wrapped is nil. If it takes the previous
// master key to unwrap it, it is wrapped anew.
func openKeys(masterKey, previousKey string, wrapped []byte) (*keys, error) {
	if len(masterKey) < MinMasterKey {
		return nil, fmt.Errorf("the encryption key needs at least %d characters", MinMasterKey)
	}
	master, err := deriveCipher([]byte(masterKey), "loam master key")
	if err != nil {
		return nil, err
	}
	if wrapped == nil {
		wrapped = master.Seal(nil, nil, []byte(rand.Text()+rand.Text()), nil)
	}
	root, err := master.Open(nil, nil, wrapped, nil)
	if previous, previousErr := deriveCipher([]byte(previousKey), "loam master key"); err != nil && previousErr == nil {
		root, err = previous.Open(nil, nil, wrapped, nil)
		wrapped = master.Seal(nil, nil, root, nil)
	}
	if err != nil {
		return nil, errors.New("the encryption key is not the one that this database was made with")
	}
	k := &keys{wrapped: wrapped}
	if k.data, err = deriveCipher(root, "loam data key"); err != nil {
		return nil, err
	}
	if k.signing, err = hkdf.Key(sha256.New, root, nil, "loam signing key", 32); err != nil {
		return nil, err
	}
	if k.digests, err = hkdf.Key(sha256.New, root, nil, "loam digest key", 32); err != nil {
		return nil, err
	}
	folder, err := hkdf.Key(sha256.New, root, nil, "loam folder", 8)
	k.folder = hex.EncodeToString(folder)
	return k, err
}

func deriveCipher(secret []byte, purpose string) (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, secret, nil, purpose, 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// seal encrypts a value for one place, so that it cannot be read after a move to another.
func (k *keys) seal(place string, plain []byte) []byte {
	return k.data.Seal(nil, nil, plain, []byte(place))
}

func (k *keys) open(place string, sealed []byte) ([]byte, error) {
	plain, err := k.data.Open(nil, nil, sealed, []byte(place))
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", place, err)
	}
	return plain, nil
}

// SigningKey returns a secret that all servers of this database share.
func (s *Store) SigningKey() []byte { return s.keys.signing }

// Digest identifies a secret text. It is keyed, so that a copy of the database confirms no guess at it.
func (s *Store) Digest(text string) string {
	keyed := hmac.New(sha256.New, s.keys.digests)
	keyed.Write([]byte(text))
	return hex.EncodeToString(keyed.Sum(nil)[:16])
}
