package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

// BuiltinPoolID names the pool that serves execution mode "remote" for all organizations.
const BuiltinPoolID = "apool-builtin"

// AgentPool is a group of agents that share a queue.
type AgentPool struct {
	ID string
	// Organization is empty for the built-in pool.
	Organization string `store:"null"`
	AgentPoolSettings
	CreatedAt time.Time
}

// Scope is where rights to it are held. The built-in pool has no organization, so only the server's administrator reaches it.
func (p *AgentPool) Scope() Scope { return Scope{Organization: p.Organization} }

// AgentPoolSettings is the writable part of an AgentPool.
type AgentPoolSettings struct {
	Name string `json:"name"`
	// OrganizationScoped opens the pool to every workspace that is not excluded.
	OrganizationScoped bool `json:"organization-scoped"`
	// Reserved is the scope of a pool that was given none: whoever manages pools decides which workspaces get it.
	Reserved bool `json:"-"`
}

// Validate checks the settings.
func (s AgentPoolSettings) Validate() error { return validLabel("name", s.Name) }

// PoolAccess lists, by id, who may use a pool.
type PoolAccess struct {
	AllowedWorkspaces  []string
	AllowedProjects    []string
	ExcludedWorkspaces []string
}

// Lists tells whether any workspace or project is allowed by name.
func (a PoolAccess) Lists() bool { return len(a.AllowedWorkspaces)+len(a.AllowedProjects) > 0 }

// Allows tells whether the lists name the workspace or its project. A component goes by its Stack.
func (a PoolAccess) Allows(w *Workspace) bool {
	return slices.Contains(a.AllowedWorkspaces, cmp.Or(w.StackID, w.ID)) || slices.Contains(a.AllowedProjects, w.ProjectID)
}

// Admits tells whether a workspace that has the pool may run there.
func (p *AgentPool) Admits(w *Workspace, access PoolAccess) bool {
	if p.Organization != w.Organization || slices.Contains(access.ExcludedWorkspaces, cmp.Or(w.StackID, w.ID)) {
		return false
	}
	return p.OrganizationScoped || p.Reserved || access.Allows(w)
}

// Agent is one registered agent process.
type Agent struct {
	ID           string
	PoolID       string
	Name         string
	Version      string
	Address      string
	Sandbox      agentproto.Sandbox
	Status       AgentStatus
	LastPingAt   time.Time
	RegisteredAt time.Time
}

// AgentStatus is what the server last knew of an agent.
type AgentStatus string

// The statuses of an agent. Idle and busy agents count as connected.
const (
	AgentIdle    AgentStatus = "idle"
	AgentBusy    AgentStatus = "busy"
	AgentUnknown AgentStatus = "unknown"
	AgentExited  AgentStatus = "exited"
)

// Connected tells whether the agent counts toward its organization's limit.
func (a *Agent) Connected() bool { return a.Status == AgentIdle || a.Status == AgentBusy }
