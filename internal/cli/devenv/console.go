package devenv

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"strings"

	"k8s.io/client-go/util/cert"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// signInLink keeps the administrator's token out of the terminal and the browser's history.
func (e *environment) signInLink(ctx context.Context) (string, error) {
	roots, err := cert.NewPool(e.serverCA())
	if err != nil {
		return "", err
	}
	method, path, _ := strings.Cut(loamapi.RouteSignInLink, " ")
	body, err := call(ctx, method, e.settings.Ports.Server.url()+loamapi.Prefix+path, e.settings.AdminToken, &tls.Config{RootCAs: roots})
	if err != nil {
		return "", err
	}
	var link loamapi.SignInLink
	err = json.Unmarshal(body, &link)
	return link.URL, err
}
