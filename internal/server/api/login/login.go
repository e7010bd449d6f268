// Package login serves "tofu login" and "terraform login": OAuth's authorization code grant, with PKCE.
package login

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

const (
	// AuthorizePath is the page on which a person lets a CLI act for them.
	AuthorizePath = "/oauth/authorize"
	tokenPath     = "/oauth/token"
	clientID      = "terraform-cli"

	firstPort, lastPort = 10000, 10010
)

// Service is the entry "login.v1" of the server's discovery document.
var Service = struct {
	Client     string   `json:"client"`
	GrantTypes []string `json:"grant_types"`
	Authorize  string   `json:"authz"`
	Token      string   `json:"token"`
	Ports      [2]int   `json:"ports"`
}{clientID, []string{"authz_code"}, AuthorizePath, tokenPath, [2]int{firstPort, lastPort}}

// Register adds the route of the CLI. The console serves AuthorizePath.
func Register(d door.Door) {
	d.HandleAnonymous("", "POST "+tokenPath, exchange)
}

// Request is what a CLI asks of the person at the browser.
type Request struct {
	redirect         *url.URL
	state, challenge string
}

// ReadRequest checks the query of AuthorizePath. The code can only go to a CLI on the person's own machine.
func ReadRequest(query url.Values) (Request, error) {
	redirect, err := url.Parse(query.Get("redirect_uri"))
	if err != nil {
		redirect = new(url.URL)
	}
	port, _ := strconv.Atoi(redirect.Port())
	r := Request{redirect, query.Get("state"), query.Get("code_challenge")}
	switch {
	case redirect.Scheme != "http" || redirect.Hostname() != "localhost" || port < firstPort || port > lastPort:
		return r, model.Malformed("redirect_uri must be http://localhost, at a port from %d to %d", firstPort, lastPort)
	case query.Get("client_id") != clientID || query.Get("response_type") != "code" ||
		query.Get("code_challenge_method") != "S256" || len(r.challenge) != 43:
		return r, model.Malformed("this is not a request of tofu login or terraform login")
	}
	return r, nil
}

// Origin is where the CLI listens.
func (r Request) Origin() string { return "http://" + r.redirect.Host }

// Grant lets the CLI act for the session's user, and returns the address to send the browser to.
func (r Request) Grant(s *session.Session) (string, error) {
	code, err := orgs.BeginLogin(s, r.challenge)
	back := *r.redirect
	back.RawQuery = url.Values{"code": {code}, "state": {r.state}}.Encode()
	return back.String(), err
}

func exchange(c *door.Call) error {
	c.Body = http.MaxBytesReader(c.Response, c.Body, door.MaxBody)
	token, err := orgs.FinishLogin(c.Context(), c.Service, c.PostFormValue("code"), c.PostFormValue("code_verifier"))
	if errors.Is(err, model.ErrUnauthorized) {
		return door.Write(c.Response, http.StatusBadRequest, "application/json", map[string]string{
			"error": "invalid_grant", "error_description": err.Error(),
		})
	}
	if err != nil {
		return err
	}
	return c.WriteJSON(map[string]string{"access_token": token, "token_type": "bearer"})
}
