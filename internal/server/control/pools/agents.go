package pools

import (
	"cmp"
	"errors"
	"time"

	"golang.org/x/mod/semver"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// agentSilence is how long an agent may go unheard before it no longer counts as connected.
const agentSilence = 90 * time.Second

func callersPool(s *session.Session) (*model.AgentPool, error) {
	if s.Caller.Token().Kind != model.TokenAgent {
		return nil, model.Unauthorized("this route takes an agent pool's token, not a user's or a team's")
	}
	if err := s.RecheckToken(); err != nil {
		return nil, err
	}
	return store.AgentPools.Get(s.Tx, s.Caller.Token().PoolID)
}

// CallersAgent returns an agent of the pool whose token the caller holds, and that pool.
func CallersAgent(s trusted.Session, id string) (*model.Agent, *model.AgentPool, error) {
	pool, err := callersPool(s.Session)
	if err != nil {
		return nil, nil, err
	}
	agent, err := s.Tx.LockAgent(id)
	if err == nil && agent.PoolID != pool.ID {
		err = store.Agents.NotFound()
	}
	return agent, pool, err
}

// oldestAgent is the first release whose agent knows every kind of job. A build without a version is taken to be new.
const oldestAgent = "v0.0.0-20261225194911-f16045f55a96"

// KnowsLateChecks tells whether an agent checks sources, and runs the policy sets that come with an apply. The oldest ignores both.
func KnowsLateChecks(agent *model.Agent) bool {
	return !semver.IsValid(agent.Version) || semver.Compare(agent.Version, oldestAgent) > 0
}

// RegisterAgent adds an agent to the caller's pool.
func RegisterAgent(s *session.Session, registration agentproto.Registration, address string) (*model.Agent, error) {
	name, version := registration.Name, registration.Version
	pool, err := callersPool(s)
	if err != nil {
		return nil, err
	}
	if len(name) > 255 || len(version) > 255 {
		return nil, model.Invalid("name", "an agent's name and version are at most 255 bytes each")
	}
	if semver.IsValid(version) && semver.Compare(version, oldestAgent) < 0 {
		return nil, model.Conflict("this server works with agents of loam %s or later, and this one is %s; upgrade it", oldestAgent, version)
	}
	if err := checkAgentLimit(s, pool); err != nil {
		return nil, err
	}
	agent := &model.Agent{
		ID: model.NewID("agent"), PoolID: pool.ID, Version: version, Address: address, LastPingAt: s.Now, RegisteredAt: s.Now,
	}
	agent.Name = cmp.Or(name, agent.ID)
	agent.Sandbox = agentproto.SandboxOff
	if registration.Sandbox == agentproto.SandboxOn || registration.Sandbox == agentproto.SandboxPartial {
		agent.Sandbox = registration.Sandbox
	}
	if err := store.Agents.Insert(s.Tx, agent); err != nil {
		return nil, err
	}
	return agent, SaveAgent(trusted.Of(s), agent, model.AgentIdle)
}

func checkAgentLimit(s *session.Session, pool *model.AgentPool) error {
	if pool.ID == model.BuiltinPoolID {
		return nil
	}
	o, err := store.Organizations.Get(s.Tx, pool.Organization)
	if err != nil || o.AgentLimit == 0 {
		return err
	}
	connected, err := s.Tx.ConnectedInOrganization(o.Name)
	if err == nil && connected >= o.AgentLimit {
		return model.Invalid("", "organization %s has reached its limit of %d agents", o.Name, o.AgentLimit)
	}
	return err
}

// CheckIn notes that an agent asks for work. One that may not come back has to register again.
func CheckIn(s trusted.Session, id string) (*model.Agent, error) {
	agent, pool, err := CallersAgent(s, id)
	if err != nil {
		return nil, err
	}
	if !agent.Connected() {
		err = checkAgentLimit(s.Session, pool)
	}
	if agent.Status == model.AgentExited || errors.Is(err, model.ErrInvalid) {
		return nil, store.Agents.NotFound()
	}
	agent.LastPingAt = s.Now
	return agent, err
}

// HangUp frees the place of an agent that dropped its wait for work, unless it has called since.
func HangUp(s trusted.Session, waited *model.Agent) error {
	agent, err := s.Tx.LockAgent(waited.ID)
	if err != nil || agent.Status != model.AgentIdle || !agent.LastPingAt.Equal(waited.LastPingAt) {
		return err
	}
	return SaveAgent(s, agent, model.AgentUnknown)
}

// FreeAgent notes that a busy agent has left its job.
func FreeAgent(s trusted.Session, id string, status model.AgentStatus) error {
	agent, err := s.Tx.LockAgent(id)
	if errors.Is(err, model.ErrNotFound) || (err == nil && agent.Status != model.AgentBusy) {
		return nil
	}
	if err != nil {
		return err
	}
	return SaveAgent(s, agent, status)
}

// SaveAgent gives an agent a status, and tells those who watch its pool.
func SaveAgent(s trusted.Session, agent *model.Agent, status model.AgentStatus) error {
	if agent.Status != status {
		pool, err := store.AgentPools.Get(s.Tx, agent.PoolID)
		if err != nil {
			return err
		}
		agent.Status = status
		s.Notify(model.Change{Kind: model.ChangedAgent, ID: agent.ID, Scope: pool.Scope(), PoolID: pool.ID})
	}
	return store.Agents.Update(s.Tx, agent)
}

func silentSince(s trusted.Session, now time.Time) time.Time {
	return now.Add(-max(agentSilence, s.Service.Config.Lease))
}

// SilentAgents returns the ids of the agents that should have been heard from by a time.
func SilentAgents(s trusted.Session, now time.Time) ([]string, error) {
	return s.Tx.SilentAgents(silentSince(s, now))
}

// ExpireAgent marks an agent as unknown, if it is still silent.
func ExpireAgent(s trusted.Session, id string, now time.Time) error {
	agent, err := s.Tx.LockAgent(id)
	if err != nil || !agent.Connected() || !agent.LastPingAt.Before(silentSince(s, now)) {
		return err
	}
	return SaveAgent(s, agent, model.AgentUnknown)
}

// Agents lists the agents of a pool that were heard from since a time.
func Agents(s *session.Session, poolID string, since time.Time, page model.Page) (model.List[model.Agent], error) {
	if _, err := Get(s, poolID); err != nil {
		return model.List[model.Agent]{}, err
	}
	return s.Tx.ListAgents(poolID, since, page)
}

// Agent returns an agent.
func Agent(s *session.Session, id string) (*model.Agent, error) {
	agent, err := store.Agents.Get(s.Tx, id)
	if err != nil {
		return nil, err
	}
	_, err = Get(s, agent.PoolID)
	return agent, err
}
