package devenv

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// signInLink keeps the administrator's token out of the terminal and the browser's history.
func (e *environment) signInLink(ctx context.Context) (string, error) {
	method, path, _ := strings.Cut(loamapi.RouteSignInLink, " ")
	body, err := e.callServer(ctx, method, loamapi.Prefix+path, e.settings.AdminToken)
	if err != nil {
		return "", err
	}
	var link loamapi.SignInLink
	err = json.Unmarshal(body, &link)
	return link.URL, err
}
