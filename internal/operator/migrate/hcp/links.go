package hcp

import (
	"context"
	"fmt"
	"slices"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// linkWorkspaces copies what refers to other workspaces, once they all exist.
func (c *Copy) linkWorkspaces(ctx context.Context) error {
	for _, w := range c.workspaces {
		if err := c.copyConsumers(ctx, w); err != nil {
			return fmt.Errorf("copying who may read the state of workspace %q: %w", w.Name, err)
		}
		if err := c.copyTriggers(ctx, w); err != nil {
			return fmt.Errorf("copying the run triggers of workspace %q: %w", w.Name, err)
		}
	}
	return nil
}

func (c *Copy) copiesOf(sources []*tfe.Workspace) []*tfe.Workspace {
	var copies []*tfe.Workspace
	for _, w := range sources {
		if id := c.ids[w.ID]; id != "" {
			copies = append(copies, &tfe.Workspace{ID: id})
		}
	}
	return copies
}

func (c *Copy) copyConsumers(ctx context.Context, w *workspace) error {
	if w.source.GlobalRemoteState || w.source.ProjectRemoteState {
		return nil
	}
	all, err := tfeclient.OrNone(c.from.StateConsumers(ctx, w.SourceID))
	if consumers := c.copiesOf(all); len(consumers) > 0 {
		return c.to.Workspaces.AddRemoteStateConsumers(ctx, w.ID, tfe.WorkspaceAddRemoteStateConsumersOptions{Workspaces: consumers})
	}
	return err
}

func (c *Copy) copyTriggers(ctx context.Context, w *workspace) error {
	want, err := tfeclient.OrNone(c.from.InboundTriggers(ctx, w.SourceID))
	if err != nil || len(want) == 0 {
		return err
	}
	have, err := tfeclient.OrNone(c.to.InboundTriggers(ctx, w.ID))
	if err != nil {
		return err
	}
	for _, trigger := range want {
		name := trigger.SourceableName
		if slices.ContainsFunc(have, func(other *tfe.RunTrigger) bool { return other.SourceableName == name }) {
			continue
		}
		i := slices.IndexFunc(c.Workspaces, func(item *Item) bool { return item.Name == name })
		if i < 0 {
			c.leaveOut("workspace %q: its run trigger from %q, which the source's token cannot see", w.Name, name)
		} else if _, err := c.to.RunTriggers.Create(ctx, w.ID,
			tfe.RunTriggerCreateOptions{Sourceable: &tfe.Workspace{ID: c.Workspaces[i].ID}}); err != nil {
			return err
		}
	}
	return nil
}
