package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// Directive tells a working agent what to do with its engine.
type Directive string

// The directives.
const (
	Continue  Directive = "continue"
	Interrupt Directive = "interrupt"
	Kill      Directive = "kill"
)

// beatsPerLease is how many heartbeats an agent sends in the time of one lease.
const beatsPerLease = 6

// Heartbeat renews the lease of the caller's job, and starts the job the first time. While the
// directive is the one that the agent has seen, it waits a while for another.
func (c *Service) Heartbeat(ctx context.Context, caller Caller, seen Directive) (Directive, error) {
	var runID string
	var directive Directive
	read := func(s *Session) error {
		f, job, err := s.callersJob()
		if err == nil {
			runID = f.run.ID
			directive, err = f.directive(job)
		}
		return err
	}
	err := c.Update(ctx, caller, func(s *Session) error {
		if err := read(s); err != nil || directive == Kill {
			return err
		}
		return s.renewLease()
	})
	if err != nil || directive != seen {
		return directive, err
	}
	watched := runID
	changes, unsubscribe := c.store.Subscribe(func(change model.Change) bool { return change.ID == watched })
	defer unsubscribe()
	timeout := time.After(c.config.Lease / beatsPerLease)
	for {
		if err := c.View(ctx, caller, read); err != nil || directive != seen {
			return directive, err
		}
		select {
		case <-changes:
		case <-timeout:
			return directive, nil
		case <-c.draining:
			return directive, nil
		case <-ctx.Done():
			return directive, ctx.Err()
		}
	}
}

func (f flow) directive(job *model.Job) (Directive, error) {
	fence := f.caller.token.Fence
	switch {
	case job.Fence == fence && !f.run.ForceCanceledAt.IsZero():
		return Kill, nil
	case !job.HeldBy(fence):
		return "", errLeaseLost
	case f.run.CancelRequested():
		return Interrupt, nil
	}
	return Continue, nil
}

func (s *Session) renewLease() error {
	f, job, err := s.heldJob()
	if err != nil {
		return err
	}
	if job.Status == model.JobQueued {
		job.Start(s.now)
		if err := f.start(job.Phase); err != nil {
			return err
		}
	}
	job.LeaseEndsAt = s.now.Add(s.service.config.Lease)
	if err := store.Jobs.Update(s.tx, job); err != nil {
		return err
	}
	agent, err := store.Agents.Get(s.tx, job.AgentID)
	if errors.Is(err, model.ErrNotFound) || (err == nil && agent.Status == model.AgentExited) {
		return nil
	}
	if err != nil {
		return err
	}
	agent.LastPingAt = s.now
	return s.saveAgent(agent, model.AgentBusy)
}

func (f flow) start(phase model.Phase) error {
	if phase == model.PhasePlan {
		return f.moveTo(model.RunPlanning)
	}
	// A change of state discards every waiting plan, so this only guards against a fault in that.
	if f.stale() || f.workspace.LockedBy != f.run.ID {
		return model.Conflict("%s", staleReason)
	}
	version, err := store.Configurations.Get(f.tx, f.run.ConfigurationID)
	if err != nil {
		return err
	}
	if version.Provisional || !version.MayApply {
		f.workspace.CurrentConfigurationID = version.ID
		if err := store.Workspaces.Update(f.tx, f.workspace); err != nil {
			return err
		}
	}
	return f.moveTo(model.RunApplying)
}

// expireLease takes one job from an agent that has gone silent. It tells whether there was one.
func (s *Session) expireLease() (bool, error) {
	job, err := s.tx.ExpiredClaim(s.now)
	if err != nil || job == nil {
		return false, err
	}
	f, err := s.loadFlow(job.RunID)
	if err != nil {
		return false, err
	}
	name := job.AgentID
	if agent, err := store.Agents.Get(s.tx, job.AgentID); err == nil {
		name = agent.Name
	}
	s.service.config.Logger.Warn("An agent lost its lease", "agent", name, "run", job.RunID, "phase", job.Phase)
	return true, f.abandon(job, fmt.Sprintf("The agent %q was not heard from for %s, and is taken to have died.", name, s.service.config.Lease))
}
