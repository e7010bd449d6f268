package workload

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// vaultLogin exchanges the token itself, as Vault's provider takes only a token of Vault's.
func (h handover) vaultLogin(ctx context.Context) ([]Setting, error) {
	address, namespace := strings.TrimSuffix(h.get("TFC_VAULT_ADDR"), "/"), h.get("TFC_VAULT_NAMESPACE")
	role, err := h.forPhase("ROLE")
	if err != nil || address == "" {
		return nil, cmp.Or(err, errors.New("TFC_VAULT_PROVIDER_AUTH needs TFC_VAULT_ADDR"))
	}
	settings := []Setting{
		{Key: "VAULT_ADDR", Value: address}, {Key: "VAULT_NAMESPACE", Value: namespace},
		{Key: "TERRAFORM_VAULT_SKIP_CHILD_TOKEN", Value: "true"},
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	if encoded := h.get("TFC_VAULT_ENCODED_CACERT"); encoded != "" {
		certificate, err := base64.StdEncoding.DecodeString(encoded)
		roots := x509.NewCertPool()
		if err != nil || !roots.AppendCertsFromPEM(certificate) {
			return nil, errors.New("TFC_VAULT_ENCODED_CACERT must be a PEM certificate in base64")
		}
		file, err := h.write("ca.pem", certificate)
		if err != nil {
			return nil, err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
		settings = append(settings, Setting{Key: "VAULT_CACERT", Value: file})
	}
	body, err := json.Marshal(map[string]string{"role": role, "jwt": h.token})
	if err != nil {
		return nil, err
	}
	path := "/v1/auth/" + strings.Trim(cmp.Or(h.get("TFC_VAULT_AUTH_PATH"), "jwt"), "/") + "/login"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address+path, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("TFC_VAULT_ADDR is not an address")
	}
	request.Header.Set("X-Vault-Namespace", namespace)
	token, err := vaultToken(&http.Client{Transport: transport, Timeout: time.Minute}, request)
	if err != nil {
		return nil, fmt.Errorf("logging in to Vault as role %q: %w", role, err)
	}
	return append(settings, Setting{Key: "VAULT_TOKEN", Value: token, Secret: true}), nil
}

func vaultToken(client *http.Client, request *http.Request) (string, error) {
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var answer struct {
		Errors []string `json:"errors"`
		Auth   struct {
			Token string `json:"client_token"`
		} `json:"auth"`
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer); err != nil || answer.Auth.Token == "" {
		return "", fmt.Errorf("it answered %s %.500q", response.Status, answer.Errors)
	}
	return answer.Auth.Token, nil
}
