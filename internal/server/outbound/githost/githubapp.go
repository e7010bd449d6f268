package githost

import (
	"context"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/google/go-github/v93/github"
)

// app is the credential of a GitHub App itself, which serves only to get those of its installations.
type app struct {
	id  int64
	key string
	now func() time.Time
}

func (a app) token(context.Context) (string, error) {
	key := parseRSAKey(a.key)
	if key == nil {
		return "", errors.New("github-app-key is not an RSA private key in PEM form")
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", err
	}
	// GitHub takes ten minutes at most, by its own clock.
	now := a.now()
	return jwt.Signed(signer).Claims(jwt.Claims{
		Issuer:   strconv.FormatInt(a.id, 10),
		IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)),
		Expiry:   jwt.NewNumericDate(now.Add(8 * time.Minute)),
	}).Serialize()
}

func (app) rejected() {}

// parseRSAKey returns nil for anything else.
func parseRSAKey(text string) *rsa.PrivateKey {
	block, _ := pem.Decode([]byte(strings.TrimSpace(text)))
	if block == nil {
		return nil
	}
	if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
		return key
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
	key, _ := parsed.(*rsa.PrivateKey)
	return key
}

// installation is the credential of an App where it is installed. Its token is not narrowed to the repository, as submodules need it too.
type installation struct {
	pool    *Pool
	account account
	// api acts as the App itself.
	api         *github.Client
	owner, name string
}

type installationToken struct {
	value   string
	expires time.Time
}

func (i *installation) token(ctx context.Context) (string, error) {
	// The margin lets git finish a long fetch.
	const margin = 15 * time.Minute
	if kept, ok := i.pool.installations.Get(i.account); ok {
		if token := kept.(*installationToken); i.pool.now().Add(margin).Before(token.expires) {
			return token.value, nil
		}
	}
	found, _, err := i.api.Apps.GetRepositoryInstallation(ctx, url.PathEscape(i.owner), url.PathEscape(i.name))
	if err != nil {
		return "", failed("finding the App's installation for the repository", err)
	}
	created, _, err := i.api.Apps.CreateInstallationToken(ctx, found.GetID(), nil)
	if err != nil {
		return "", failed("getting a token for the App's installation", err)
	}
	i.pool.installations.Add(i.account, &installationToken{value: created.GetToken(), expires: created.GetExpiresAt().Time})
	return created.GetToken(), nil
}

func (i *installation) rejected() { i.pool.installations.Remove(i.account) }
