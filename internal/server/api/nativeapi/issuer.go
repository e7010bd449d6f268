package nativeapi

import (
	"encoding/json"
	"net/http"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/control/issuer"
)

const keySetPath = "/.well-known/jwks"

type discovery struct {
	Issuer        string   `json:"issuer"`
	KeySet        string   `json:"jwks_uri"`
	ResponseTypes []string `json:"response_types_supported"`
	SubjectTypes  []string `json:"subject_types_supported"`
	Algorithms    []string `json:"id_token_signing_alg_values_supported"`
	Claims        []string `json:"claims_supported"`
}

// registerIssuer adds the routes from which a cloud learns to verify identity tokens. They take no token.
func registerIssuer(d door.Door) {
	d.Mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		issuer := issuer.Address(d.Service)
		_ = door.Write(w, http.StatusOK, "application/json", discovery{
			Issuer: issuer, KeySet: issuer + keySetPath, ResponseTypes: []string{"id_token"}, SubjectTypes: []string{"public"},
			Algorithms: []string{"RS256"}, Claims: []string{"sub", "aud", "exp", "iat", "iss", "jti", "nbf"},
		})
	})
	d.Mux.HandleFunc("GET "+keySetPath, func(w http.ResponseWriter, r *http.Request) {
		keys, err := issuer.KeySet(r.Context(), d.Service)
		if err == nil {
			err = door.Write(w, http.StatusOK, "application/json", json.RawMessage(keys))
		}
		if err != nil {
			d.Fail(w, r, err)
		}
	})
	d.Handle(loamapi.Prefix, loamapi.RouteRotateSigningKey, func(c *door.Call) error {
		return c.NoContent(c.Update(issuer.RotateKey))
	})
}
