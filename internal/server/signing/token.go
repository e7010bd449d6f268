// Package signing makes and checks the secrets that stand for a caller.
package signing

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
)

// NewToken returns a bearer token of 260 random bits. Its prefix lets secret scanners find it.
func NewToken() string { return "loam_" + rand.Text() + rand.Text() }

// HashToken returns what is stored in place of a token.
func HashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}
