package tfeclient

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"
)

// ReadAgentPool returns the pool that a reference names.
func (c *Client) ReadAgentPool(ctx context.Context, org string, ref Ref) (*tfe.AgentPool, error) {
	if ref.ID == "" {
		return c.FindAgentPool(ctx, org, ref.Name)
	}
	pool, err := c.AgentPools.Read(ctx, ref.ID)
	if NotFound(err) {
		return nil, &MissingError{"agent pool", ref.ID, org}
	}
	return pool, err
}

// PoolRuns are unfinished runs of an agent pool, each with its workspace.
type PoolRuns struct {
	Items []*tfe.Run
	// Exact is false when the list had several pages, since a run can slip between two of them.
	Exact bool
}

// ListPoolRuns returns a pool's unfinished runs with one of the statuses, or with any if none is given.
// The number of requests depends on those runs alone, not on the number of workspaces.
func (c *Client) ListPoolRuns(ctx context.Context, org string, pool *tfe.AgentPool, statuses ...tfe.RunStatus) (PoolRuns, error) {
	var names []string
	for _, status := range statuses {
		names = append(names, string(status))
	}
	runs, err := c.organizationRuns(ctx, org, pool, strings.Join(names, ","))
	if NotFound(err) && len(statuses) > 0 {
		runs, err = c.currentRuns(ctx, org, pool, strings.Join(names, ","))
	}
	seen := map[string]bool{}
	runs.Items = slices.DeleteFunc(runs.Items, func(run *tfe.Run) bool {
		repeated := seen[run.ID]
		seen[run.ID] = true
		return repeated || len(statuses) > 0 && !slices.Contains(statuses, run.Status)
	})
	return runs, err
}

func (c *Client) organizationRuns(ctx context.Context, org string, pool *tfe.AgentPool, statuses string) (PoolRuns, error) {
	options := &tfe.RunListForOrganizationOptions{
		ListOptions:    tfe.ListOptions{PageNumber: 1, PageSize: pageSize},
		AgentPoolNames: pool.Name, StatusGroup: "non_final", Status: statuses, Include: []tfe.RunIncludeOpt{tfe.RunWorkspace},
	}
	var runs []*tfe.Run
	for {
		page, err := c.Runs.ListForOrganization(ctx, org, options)
		if err != nil {
			return PoolRuns{}, err
		}
		runs = append(runs, page.Items...)
		if page.PaginationNextPrev == nil || page.NextPage <= options.PageNumber {
			return PoolRuns{Items: runs, Exact: options.PageNumber == 1}, nil
		}
		options.PageNumber = page.NextPage
	}
}

// currentRuns serves Terraform Enterprise before v202409-1, which cannot list an organization's runs.
// It misses plan-only runs, which are never a workspace's current run.
func (c *Client) currentRuns(ctx context.Context, org string, pool *tfe.AgentPool, statuses string) (PoolRuns, error) {
	workspaces, err := c.ListWorkspaces(ctx, org, statuses)
	runs := PoolRuns{Exact: err == nil && len(workspaces) < pageSize}
	for _, workspace := range workspaces {
		if run := workspace.CurrentRun; run != nil && workspace.AgentPool != nil && workspace.AgentPool.ID == pool.ID {
			run.Workspace = workspace
			runs.Items = append(runs.Items, run)
		}
	}
	return runs, err
}

// ListAgentTokens returns all tokens of a pool, without their values.
func (c *Client) ListAgentTokens(ctx context.Context, poolID string) ([]*tfe.AgentToken, error) {
	return AllOf(ctx, c.AgentTokens.ListWithOptions, poolID, tfe.AgentTokenListOptions{})
}

// PoolScope says who may use a pool. Its lists hold IDs.
type PoolScope struct {
	// Organization is nil for the default of loam's server.
	Organization                   *bool
	Projects, Workspaces, Excluded []string
}

// SetPoolScope replaces a pool's scope in one request, as go-tfe cannot empty several lists at once.
func (c *Client) SetPoolScope(ctx context.Context, id string, scope PoolScope) error {
	type attributes struct {
		OrganizationScoped *bool `json:"organization-scoped"`
	}
	list := func(kind string, ids []string) relationship {
		identifiers := []any{}
		for _, id := range ids {
			identifiers = append(identifiers, relate(kind, id).Data)
		}
		return relationship{identifiers}
	}
	data := resource[attributes]{"agent-pools", id, attributes{scope.Organization}, map[string]relationship{
		"allowed-projects":    list("projects", scope.Projects),
		"allowed-workspaces":  list("workspaces", scope.Workspaces),
		"excluded-workspaces": list("workspaces", scope.Excluded),
	}}
	return Do(ctx, c.Client, http.MethodPatch, "agent-pools/"+url.PathEscape(id), &payload{data}, nil)
}

// ReadPoolScope returns a pool's scope, with its lists in order.
func (c *Client) ReadPoolScope(ctx context.Context, id string) (PoolScope, error) {
	type attributes struct {
		OrganizationScoped bool `json:"organization-scoped"`
		Reserved           bool `json:"reserved"`
	}
	answer, err := exchange[resource[attributes]](ctx, c, http.MethodGet, "agent-pools/"+url.PathEscape(id), nil)
	pool := answer.Data
	list := func(name string) (ids []string) {
		identifiers, _ := pool.Relationships[name].Data.([]any)
		for _, identifier := range identifiers {
			ids = append(ids, relationship{identifier}.id())
		}
		slices.Sort(ids)
		return ids
	}
	scope := PoolScope{Projects: list("allowed-projects"), Workspaces: list("allowed-workspaces"), Excluded: list("excluded-workspaces")}
	if !pool.Attributes.Reserved {
		scope.Organization = &pool.Attributes.OrganizationScoped
	}
	return scope, err
}
