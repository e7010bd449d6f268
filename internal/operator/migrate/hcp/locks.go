package hcp

import (
	"context"
	"fmt"
	"slices"

	tfe "github.com/hashicorp/go-tfe"
)

const lockReason = "Being copied, or waiting for sensitive values: run loam migrate hcp again"

// inUse goes by the lock's reason, since the same token may hold the lock for an apply on someone's machine.
func (c *Copy) inUse(ctx context.Context, w *tfe.Workspace) (bool, error) {
	if w.CurrentRun != nil || !w.Locked {
		return w.CurrentRun != nil, nil
	}
	reason, err := c.to.LockReason(ctx, w.ID)
	return reason != lockReason, err
}

// unlockWorkspaces leaves a workspace locked while it lacks a sensitive value, since a run would fall back on the variable's default.
func (c *Copy) unlockWorkspaces(ctx context.Context) error {
	for _, w := range c.workspaces {
		switch {
		case w.inUse:
		case w.missing.wantsPerson() ||
			slices.ContainsFunc(c.sets, func(set *variableSet) bool { return set.missing.wantsPerson() && set.appliesTo(w.source) }):
			c.Locked = append(c.Locked, w.Name)
		default:
			if _, err := c.to.Workspaces.Unlock(ctx, w.ID); err != nil {
				return fmt.Errorf("unlocking workspace %q: %w", w.Name, err)
			}
		}
	}
	return nil
}
