package tfeclient

import (
	"context"
	"net/url"
	"slices"
	"time"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

// agent has the attribute that go-tfe lacks.
type agent struct {
	ID      string `jsonapi:"primary,agents"`
	Name    string `jsonapi:"attr,name"`
	Status  string `jsonapi:"attr,status"`
	Sandbox string `jsonapi:"attr,sandbox"`
}

type agentList struct {
	*tfe.Pagination
	Items []*agent
}

// UnsandboxedAgents returns the sorted names of a pool's connected agents that have no sandbox. It is for loam's server.
func (c *Client) UnsandboxedAgents(ctx context.Context, poolID string, heardSince time.Time) (names []string, err error) {
	agents, err := All(func(page tfe.ListOptions) (*agentList, error) {
		options := &tfe.AgentListOptions{ListOptions: page, LastPingSince: heardSince.UTC()}
		request, err := c.NewRequest("GET", "agent-pools/"+url.PathEscape(poolID)+"/agents", options)
		if err != nil {
			return nil, err
		}
		list := &agentList{}
		return list, request.Do(ctx, list)
	})
	for _, a := range agents {
		if (a.Status == "idle" || a.Status == "busy") && a.Sandbox == string(agentproto.SandboxOff) {
			names = append(names, a.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}
