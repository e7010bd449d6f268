package signing

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// Key signs identity tokens with RS256, the one algorithm that every cloud takes.
type Key struct {
	ID string
	// Private is PKCS #1, in base64.
	Private string
}

// NewPrivateKey returns a value for Key.Private.
func NewPrivateKey() (string, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(x509.MarshalPKCS1PrivateKey(key)), nil
}

func (k Key) webKey() (jose.JSONWebKey, error) {
	der, err := base64.StdEncoding.DecodeString(k.Private)
	if err != nil {
		return jose.JSONWebKey{}, err
	}
	key, err := x509.ParsePKCS1PrivateKey(der)
	return jose.JSONWebKey{Key: key, KeyID: k.ID, Algorithm: string(jose.RS256), Use: "sig"}, err
}

// KeySet returns the public halves of keys, as a JWKS.
func KeySet(keys []Key) ([]byte, error) {
	var set jose.JSONWebKeySet
	for _, k := range keys {
		key, err := k.webKey()
		if err != nil {
			return nil, err
		}
		set.Keys = append(set.Keys, key.Public())
	}
	return json.Marshal(set)
}

// TokenLife is how long an identity token is good.
const TokenLife = 2 * time.Hour

func (k Key) mint(issuer, subject string, audience []string, claims any, now time.Time) (string, error) {
	key, err := k.webKey()
	if err != nil {
		return "", err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", err
	}
	return jwt.Signed(signer).Claims(claims).Claims(jwt.Claims{
		ID: rand.Text(), Issuer: issuer, Subject: subject, Audience: audience,
		IssuedAt: jwt.NewNumericDate(now), NotBefore: jwt.NewNumericDate(now.Add(-time.Minute)), Expiry: jwt.NewNumericDate(now.Add(TokenLife)),
	}).Serialize()
}
