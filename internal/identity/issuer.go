package identity

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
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

// StackClaims say which plan or apply of which deployment a token is for, under HCP Terraform's names.
type StackClaims struct {
	Operation        string `json:"terraform_operation"`
	PlanID           string `json:"terraform_plan_id"`
	Deployment       string `json:"terraform_stack_deployment_name"`
	StackID          string `json:"terraform_stack_id"`
	StackName        string `json:"terraform_stack_name"`
	ProjectID        string `json:"terraform_project_id"`
	ProjectName      string `json:"terraform_project_name"`
	OrganizationID   string `json:"terraform_organization_id"`
	OrganizationName string `json:"terraform_organization_name"`
}

// TokenLife is how long an identity token is good.
const TokenLife = 2 * time.Hour

const maxSubject = 127

// Mint returns a new identity token.
func (k Key) Mint(issuer string, audience []string, c StackClaims, now time.Time) (string, error) {
	subject := fmt.Sprintf("organization:%s:project:%s:stack:%s:deployment:%s:operation:%s", c.OrganizationName, c.ProjectName, c.StackName, c.Deployment, c.Operation)
	switch {
	case strings.Contains(c.ProjectName, ":"):
		// Such a subject could match the trust policy of another project's Stack.
		return "", fmt.Errorf("the name of project %q has a colon, which cannot be in a token's subject", c.ProjectName)
	case len(subject)-len(c.Operation)+len("apply") > maxSubject:
		return "", fmt.Errorf("the subject %q would be longer than %d characters; shorten one of its names", subject, maxSubject)
	}
	key, err := k.webKey()
	if err != nil {
		return "", err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", err
	}
	return jwt.Signed(signer).Claims(c).Claims(jwt.Claims{
		ID: rand.Text(), Issuer: issuer, Subject: subject, Audience: audience,
		IssuedAt: jwt.NewNumericDate(now), NotBefore: jwt.NewNumericDate(now.Add(-time.Minute)), Expiry: jwt.NewNumericDate(now.Add(TokenLife)),
	}).Serialize()
}
