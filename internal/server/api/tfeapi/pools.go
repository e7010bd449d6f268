package tfeapi

import (
	"cmp"
	"slices"
	"time"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/server/control/pools"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func poolRoutes() []route {
	return []route{
		listed("GET /organizations/{id}/agent-pools", poolResource, listPools),
		one("POST /organizations/{id}/agent-pools", poolResource, editedBy(pools.Create, (*request).editPool)),
		one("GET /agent-pools/{id}", poolResource, byID(pools.Get)),
		one("PATCH /agent-pools/{id}", poolResource, editedBy(pools.Update, (*request).editPool)),
		actionOn("DELETE /agent-pools/{id}", pools.Delete),
		paged("GET /agent-pools/{id}/agents", agentResource, listAgents),
		one("GET /agents/{id}", agentResource, byID(pools.Agent)),
	}
}

func listPools(r *request) ([]*model.AgentPool, error) {
	pools, err := pools.List(r.Session, r.id(), session.PoolFilter{
		NameFilter: r.nameFilter(), Workspace: r.query("filter[allowed_workspaces][name]"), Project: r.query("filter[allowed_projects][name]"),
	})
	order, descending, orderErr := r.order("name", "created-at")
	if order == "created-at" {
		slices.SortStableFunc(pools, func(a, b *model.AgentPool) int { return a.CreatedAt.Compare(b.CreatedAt) })
	}
	if descending {
		slices.Reverse(pools)
	}
	return pools, cmp.Or(err, orderErr)
}

func (r *request) editPool(draft *pools.Draft) error {
	r.relatedIDs("allowed-workspaces", &draft.Access.AllowedWorkspaces)
	r.relatedIDs("allowed-projects", &draft.Access.AllowedProjects)
	r.relatedIDs("excluded-workspaces", &draft.Access.ExcludedWorkspaces)
	if scoped, given := r.data.Attributes["organization-scoped"]; given {
		draft.Reserved = string(scoped) == "null"
	}
	return r.patch(&draft.AgentPoolSettings)
}

type poolAttributes struct {
	model.AgentPoolSettings
	IsReserved bool      `json:"reserved"`
	AgentCount int       `json:"agent-count"`
	CreatedAt  time.Time `json:"created-at"`
}

func poolResource(r *request, p *model.AgentPool) (resource, error) {
	details, err := pools.Describe(r.Session, p)
	return newResource("agent-pools", p.ID, poolAttributes{p.AgentPoolSettings, p.Reserved, details.AgentCount, p.CreatedAt}, relationships{
		"organization":        toOne("organizations", p.Organization),
		"workspaces":          toMany("workspaces", details.WorkspaceIDs),
		"allowed-workspaces":  toMany("workspaces", details.AllowedWorkspaces),
		"hyok-configurations": none,
		"allowed-projects":    toMany("projects", details.AllowedProjects),
		"excluded-workspaces": toMany("workspaces", details.ExcludedWorkspaces),
	}), err
}

func listAgents(r *request) (model.List[model.Agent], error) {
	since, err := r.queryTime("filter[last-ping-since]")
	if err != nil {
		return model.List[model.Agent]{}, err
	}
	return pools.Agents(r.Session, r.id(), since, r.page)
}

type agentAttributes struct {
	Name       string             `json:"name"`
	Version    string             `json:"version"`
	Address    string             `json:"ip-address"`
	Status     model.AgentStatus  `json:"status"`
	LastPingAt time.Time          `json:"last-ping-at"`
	Sandbox    agentproto.Sandbox `json:"sandbox"`
}

func agentResource(_ *request, a *model.Agent) (resource, error) {
	return newResource("agents", a.ID, agentAttributes{a.Name, a.Version, a.Address, a.Status, a.LastPingAt, a.Sandbox}, nil), nil
}
