package hcp

import (
	"context"
	"fmt"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

func (c *Copy) surveyPools(ctx context.Context) error {
	all, err := tfeclient.OrNone(tfeclient.AllOf(ctx, c.from.AgentPools.List, c.org.Name, tfe.AgentPoolListOptions{}))
	if err != nil {
		return fmt.Errorf("listing the source's agent pools: %w", err)
	}
	for _, source := range all {
		pool := c.item(&c.AgentPools, source.Name, source.ID)
		if !source.OrganizationScoped {
			c.leaveOut("agent pool %q: the limit on which workspaces may use it", pool.Name)
		}
		found, err := tfeclient.OrNone(c.to.FindAgentPool(ctx, c.org.Name, pool.Name))
		if err != nil {
			return fmt.Errorf("looking for agent pool %q at the destination: %w", pool.Name, err)
		}
		if found != nil {
			c.bind(pool, found.ID)
		}
	}
	return nil
}

// copyPools makes pools without agents, so that a run waits for its own rather than start in another network.
func (c *Copy) copyPools(ctx context.Context) error {
	for _, pool := range c.AgentPools {
		if pool.ID == "" {
			source, err := c.from.AgentPools.Read(ctx, pool.SourceID)
			if err != nil {
				return fmt.Errorf("reading agent pool %q: %w", pool.Name, err)
			}
			// One that was limited becomes reserved, as what it allowed is not there yet.
			options := tfe.AgentPoolCreateOptions{Name: &pool.Name}
			if source.OrganizationScoped {
				options.OrganizationScoped = new(true)
			}
			created, err := c.to.AgentPools.Create(ctx, c.org.Name, options)
			if err != nil {
				return fmt.Errorf("copying agent pool %q: %w", pool.Name, err)
			}
			c.bind(pool, created.ID)
		}
		fmt.Fprintf(c.options.Progress, "Agent pool %q is %s\n", pool.Name, pool.ID)
	}
	return nil
}
