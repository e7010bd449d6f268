package tfeclient

import (
	"context"

	tfe "github.com/hashicorp/go-tfe"
)

// Ref names a remote object by ID or, failing that, by name. The API's reference types convert to it.
type Ref struct {
	ID, Name string
}

func resolve[T any](
	ctx context.Context, org string, ref Ref, find func(context.Context, string, string) (*T, error), id func(*T) string,
) (string, error) {
	if ref.ID != "" {
		return ref.ID, nil
	}
	found, err := find(ctx, org, ref.Name)
	if err != nil {
		return "", err
	}
	return id(found), nil
}

// WorkspaceID resolves a reference to a workspace.
func (c *Client) WorkspaceID(ctx context.Context, org string, ref Ref) (string, error) {
	return resolve(ctx, org, ref, c.FindWorkspace, func(found *tfe.Workspace) string { return found.ID })
}

// ProjectID resolves a reference to a project.
func (c *Client) ProjectID(ctx context.Context, org string, ref Ref) (string, error) {
	return resolve(ctx, org, ref, c.FindProject, func(found *tfe.Project) string { return found.ID })
}

// TeamID resolves a reference to a team.
func (c *Client) TeamID(ctx context.Context, org string, ref Ref) (string, error) {
	return resolve(ctx, org, ref, c.FindTeam, func(found *tfe.Team) string { return found.ID })
}

// AgentPoolID resolves a reference to an agent pool.
func (c *Client) AgentPoolID(ctx context.Context, org string, ref Ref) (string, error) {
	return resolve(ctx, org, ref, c.FindAgentPool, func(found *tfe.AgentPool) string { return found.ID })
}

// SSHKeyID resolves a reference to an SSH key.
func (c *Client) SSHKeyID(ctx context.Context, org string, ref Ref) (string, error) {
	return resolve(ctx, org, ref, c.FindSSHKey, func(found *tfe.SSHKey) string { return found.ID })
}

// RunTaskID resolves a reference to a run task.
func (c *Client) RunTaskID(ctx context.Context, org string, ref Ref) (string, error) {
	return resolve(ctx, org, ref, c.FindRunTask, func(found *tfe.RunTask) string { return found.ID })
}
