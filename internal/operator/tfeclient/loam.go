package tfeclient

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

var routeParameter = regexp.MustCompile(`\{\w+\}`)

// IsLoam reports whether the server announced loam's own routes.
func (c *Client) IsLoam() bool { return c.loam != nil }

// AgentLimit returns how many agents an organization may have. Zero means no limit, or none that is known.
func (c *Client) AgentLimit(ctx context.Context, org string) (int, error) {
	if !c.IsLoam() {
		return 0, nil
	}
	limit, err := getJSON[loamapi.AgentLimit](ctx, c, loamapi.RouteAgentLimit, org)
	return limit.Limit, err
}

// LockReason returns what a workspace's holder gave as the reason, which go-tfe's type lacks.
func (c *Client) LockReason(ctx context.Context, id string) (string, error) {
	type attributes struct {
		Reason string `json:"locked-reason"`
	}
	workspace, err := attributesOf[attributes](ctx, c, "workspaces", id)
	return workspace.Reason, err
}

func getJSON[T any](ctx context.Context, c *Client, route, parameter string) (T, error) {
	var result T
	resp, err := c.send(ctx, route, nil, parameter)
	if err != nil {
		return result, err
	}
	defer resp.Body.Close()
	err = json.NewDecoder(resp.Body).Decode(&result)
	return result, err
}

// send requests one of loamapi's routes, with a value for each of its parameters.
func (c *Client) send(ctx context.Context, route string, body io.Reader, parameters ...string) (*http.Response, error) {
	method, path, _ := strings.Cut(route, " ")
	for _, parameter := range parameters {
		path = strings.Replace(path, routeParameter.FindString(path), url.PathEscape(parameter), 1)
	}
	req, err := http.NewRequestWithContext(ctx, method, c.loam.String()+path, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	return c.do(req)
}

// do reports the statuses that the transport leaves to go-tfe as that would.
func (c *Client) do(req *http.Request) (*http.Response, error) {
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode < http.StatusMultipleChoices {
		return resp, nil
	}
	resp.Body.Close()
	if resp.StatusCode == http.StatusUnauthorized {
		return nil, tfe.ErrUnauthorized
	}
	return nil, tfe.ErrResourceNotFound
}
