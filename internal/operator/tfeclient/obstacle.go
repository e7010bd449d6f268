package tfeclient

import (
	"cmp"
	"context"
	"fmt"

	tfe "github.com/hashicorp/go-tfe"
)

// Obstacle says what a run waits for. Only loam's server tells of busy agents and of run tasks.
func (c *Client) Obstacle(ctx context.Context, workspaceID string, run *tfe.Run) (string, error) {
	queued := run.Status == tfe.RunPlanQueued || run.Status == tfe.RunApplyQueued
	judged := run.Status == tfe.RunPrePlanRunning || run.Status == tfe.RunPostPlanRunning || run.Status == tfe.RunPreApplyRunning
	if c.IsLoam() && (queued || judged) {
		report, err := c.Report(ctx, run)
		return report.Waiting, err
	}
	if !queued && run.Status != tfe.RunPending {
		return "", nil
	}
	workspace, err := c.Workspaces.ReadByID(ctx, workspaceID)
	switch {
	case err != nil:
		return "", err
	case !queued:
		return c.lockObstacle(ctx, workspace, run)
	case workspace.AgentPool != nil && workspace.ExecutionMode == "agent":
		return c.PoolObstacle(ctx, workspace.AgentPool.ID)
	}
	return "", nil
}

// PoolObstacle names a pool if it has no agent. One that the token may not see is taken to have some.
func (c *Client) PoolObstacle(ctx context.Context, id string) (string, error) {
	pool, err := c.AgentPools.Read(ctx, id)
	if NotFound(err) || (err == nil && pool.AgentCount > 0) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("agent pool %q has no agent connected", pool.Name), nil
}

func (c *Client) lockObstacle(ctx context.Context, workspace *tfe.Workspace, run *tfe.Run) (string, error) {
	by := workspace.LockedBy
	if by == nil || (by.Run != nil && by.Run.ID == run.ID) {
		return "", nil
	}
	if by.Run != nil {
		return "the workspace is locked by " + by.Run.ID, nil
	}
	reason, err := c.LockReason(ctx, workspace.ID)
	obstacle := "the workspace is locked by " + c.lockHolder(ctx, by, run)
	if reason != "" {
		obstacle += fmt.Sprintf(" (%.200q)", reason)
	}
	return obstacle, err
}

// lockHolder makes do with the ID of one whose name the token may not read.
func (c *Client) lockHolder(ctx context.Context, by *tfe.LockedByChoice, run *tfe.Run) string {
	switch {
	case by.Team != nil:
		if team, err := c.Teams.Read(ctx, by.Team.ID); err == nil {
			return "team " + team.Name
		}
		return by.Team.ID
	case by.User == nil:
		return "somebody"
	case c.IsLoam():
		report, _ := c.Report(ctx, run)
		return "user " + cmp.Or(report.LockHolder, by.User.ID)
	}
	type names struct {
		Username string `json:"username"`
	}
	user, _ := attributesOf[names](ctx, c, "users", by.User.ID)
	return "user " + cmp.Or(user.Username, by.User.ID)
}
