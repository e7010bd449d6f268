package store

import (
	"cmp"
	"fmt"
	"time"

	"github.com/loam-iac/loam/internal/server/model"
)

// Agents and their pools.
var (
	AgentPools = newTable[model.AgentPool]("agent_pools", "agent pool", nameTaken)
	Agents     = newTable[model.Agent]("agents", "agent", idTaken)
)

var connected = []model.AgentStatus{model.AgentIdle, model.AgentBusy}

// PoolFilter narrows a list of pools. Its zero value keeps everything.
type PoolFilter struct {
	NameFilter
	// Workspace and Project name one that the pool must be open to.
	Workspace, Project string
}

// ListAgentPools returns an organization's pools.
func (tx *Tx) ListAgentPools(organization string, f PoolFilter) ([]*model.AgentPool, error) {
	const allowing = "organization_scoped OR id IN (SELECT owner FROM pool_%[1]s JOIN %[1]s ON target = id WHERE lower(name) = lower(?))"
	return AgentPools.all(tx, named(organization, f.NameFilter).
		andIf(f.Workspace != "", fmt.Sprintf(allowing, "workspaces"), f.Workspace).
		andIf(f.Project != "", fmt.Sprintf(allowing, "projects"), f.Project))
}

// PoolAccess returns who may use a pool.
func (tx *Tx) PoolAccess(poolID string) (access model.PoolAccess, err error) {
	if access.AllowedWorkspaces, err = PoolWorkspaces.Targets(tx, poolID); err != nil {
		return access, err
	}
	if access.AllowedProjects, err = PoolProjects.Targets(tx, poolID); err != nil {
		return access, err
	}
	access.ExcludedWorkspaces, err = PoolExclusions.Targets(tx, poolID)
	return access, err
}

// SetPoolAccess replaces who may use a pool.
func (tx *Tx) SetPoolAccess(poolID string, access model.PoolAccess) error {
	if err := PoolWorkspaces.Replace(tx, poolID, access.AllowedWorkspaces); err != nil {
		return err
	}
	if err := PoolProjects.Replace(tx, poolID, access.AllowedProjects); err != nil {
		return err
	}
	return PoolExclusions.Replace(tx, poolID, access.ExcludedWorkspaces)
}

// ListAgents returns a page of a pool's agents that were heard from since a time.
func (tx *Tx) ListAgents(poolID string, since time.Time, page model.Page) (model.List[model.Agent], error) {
	return Agents.page(tx, where("pool_id = ? AND last_ping_at >= ?", poolID, since.UTC()).by("name, id"), page)
}

// ConnectedInPool counts a pool's idle and busy agents.
func (tx *Tx) ConnectedInPool(poolID string) (int, error) {
	return Agents.count(tx, where("pool_id = ? AND status IN (?)", poolID, connected))
}

// IdleInPool counts a pool's agents that wait for work.
func (tx *Tx) IdleInPool(poolID string) (int, error) {
	return Agents.count(tx, where("pool_id = ? AND status = ?", poolID, model.AgentIdle))
}

// ConnectedInOrganization counts the idle and busy agents of an organization's pools.
func (tx *Tx) ConnectedInOrganization(organization string) (int, error) {
	return Agents.count(tx,
		where("pool_id IN (SELECT id FROM agent_pools WHERE organization = ?) AND status IN (?)", organization, connected))
}

// LockAgent reads an agent that is about to be changed. It belongs to no root, so its own row is its lock.
func (tx *Tx) LockAgent(id string) (*model.Agent, error) {
	found, err := Agents.read(tx, Agents.withKey(id), tx.forUpdate())
	if err != nil || len(found) == 0 {
		return nil, cmp.Or(err, Agents.NotFound())
	}
	return found[0], nil
}

// SilentAgents returns the ids of the agents that count as connected and were last heard from before a time.
func (tx *Tx) SilentAgents(before time.Time) ([]string, error) {
	return Agents.ids(tx, where("status IN (?) AND last_ping_at < ?", connected, before))
}

// DeleteGoneAgents forgets the agents that are not connected and were last heard from before a time.
func (tx *Tx) DeleteGoneAgents(before time.Time) error {
	return Agents.remove(tx, where("status NOT IN (?) AND last_ping_at < ?", connected, before))
}

// AgentsPresentSince returns a pool's agents that are connected or were after a time, latest first.
func (tx *Tx) AgentsPresentSince(poolID string, since time.Time) ([]*model.Agent, error) {
	return Agents.all(tx,
		where("pool_id = ?", poolID).and("status IN (?) OR last_ping_at > ?", connected, since).by("registered_at DESC, id"))
}
