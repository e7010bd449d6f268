package tfeclient

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"
)

// MissingError means that no object that the token can see has a name. NotFound is true of it.
type MissingError struct {
	Noun, Name, Organization string
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("organization %q has no %s %q that the token can see", e.Organization, e.Noun, e.Name)
}

func (e *MissingError) Unwrap() error { return tfe.ErrResourceNotFound }

// pick returns the match among the results of a search, since the API's searches match substrings.
func pick[T any](missing MissingError, items []*T, err error, matches func(*T) bool) (*T, error) {
	if err != nil && !NotFound(err) {
		return nil, err
	}
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i], nil
	}
	return nil, &missing
}

// withCurrentRun saves a request for the run.
var withCurrentRun = &tfe.WorkspaceReadOptions{Include: []tfe.WSIncludeOpt{tfe.WSCurrentRun}}

// ReadWorkspace returns a workspace with its current run.
func (c *Client) ReadWorkspace(ctx context.Context, id string) (*tfe.Workspace, error) {
	return c.Workspaces.ReadByIDWithOptions(ctx, id, withCurrentRun)
}

// FindWorkspace returns the workspace of a name, with its current run.
func (c *Client) FindWorkspace(ctx context.Context, org, name string) (*tfe.Workspace, error) {
	workspace, err := c.Workspaces.ReadWithOptions(ctx, org, name, withCurrentRun)
	if NotFound(err) {
		return nil, &MissingError{"workspace", name, org}
	}
	return workspace, err
}

// FindProject returns the project of a name.
func (c *Client) FindProject(ctx context.Context, org, name string) (*tfe.Project, error) {
	items, err := AllOf(ctx, c.Projects.List, org, tfe.ProjectListOptions{Query: name})
	return pick(MissingError{"project", name, org}, items, err, func(p *tfe.Project) bool { return p.Name == name })
}

// FindTeam returns the team of a name.
func (c *Client) FindTeam(ctx context.Context, org, name string) (*tfe.Team, error) {
	items, err := AllOf(ctx, c.Teams.List, org, tfe.TeamListOptions{Query: name})
	return pick(MissingError{"team", name, org}, items, err, func(t *tfe.Team) bool { return t.Name == name })
}

// FindAgentPool returns the agent pool of a name.
func (c *Client) FindAgentPool(ctx context.Context, org, name string) (*tfe.AgentPool, error) {
	items, err := AllOf(ctx, c.AgentPools.List, org, tfe.AgentPoolListOptions{Query: name})
	return pick(MissingError{"agent pool", name, org}, items, err, func(p *tfe.AgentPool) bool { return p.Name == name })
}

// FindVariableSet returns the variable set of a name.
func (c *Client) FindVariableSet(ctx context.Context, org, name string) (*tfe.VariableSet, error) {
	items, err := AllOf(ctx, c.VariableSets.List, org, tfe.VariableSetListOptions{Query: name})
	return pick(MissingError{"variable set", name, org}, items, err, func(s *tfe.VariableSet) bool { return s.Name == name })
}

// FindSSHKey returns the SSH key of a name.
func (c *Client) FindSSHKey(ctx context.Context, org, name string) (*tfe.SSHKey, error) {
	items, err := AllOf(ctx, c.SSHKeys.List, org, tfe.SSHKeyListOptions{})
	return pick(MissingError{"SSH key", name, org}, items, err, func(k *tfe.SSHKey) bool { return k.Name == name })
}

// FindRunTask returns the run task of a name.
func (c *Client) FindRunTask(ctx context.Context, org, name string) (*tfe.RunTask, error) {
	items, err := AllOf(ctx, c.RunTasks.List, org, tfe.RunTaskListOptions{})
	return pick(MissingError{"run task", name, org}, items, err, func(t *tfe.RunTask) bool { return t.Name == name })
}

// FindMembership returns the organization's membership for an email address, which may be only an invitation.
func (c *Client) FindMembership(ctx context.Context, org, email string) (*tfe.OrganizationMembership, error) {
	items, err := AllOf(ctx, c.OrganizationMemberships.List, org, tfe.OrganizationMembershipListOptions{Emails: []string{email}})
	return pick(MissingError{"member", email, org}, items, err, func(m *tfe.OrganizationMembership) bool {
		return strings.EqualFold(m.Email, email) && m.User != nil
	})
}
