package dispatch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/pools"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// beatsPerLease is how many heartbeats an agent sends in the time of one lease.
const beatsPerLease = 6

// Heartbeat renews the lease of the caller's job, and starts the job the first time. While the
// directive is the one that the agent has seen, it waits a while for another.
func Heartbeat(ctx context.Context, c *session.Service, caller session.Caller, seen agentproto.Directive) (agentproto.Directive, error) {
	var runID string
	var directive agentproto.Directive
	read := func(s *session.Session) error {
		life, job, err := callersJob(s)
		if err == nil {
			directive, err = directiveFor(life, job)
		}
		return err
	}
	err := c.UpdateUnder(ctx, caller, caller.JobLock(), func(s *session.Session) error {
		life, job, err := callersJob(s)
		if err != nil {
			return err
		}
		runID = life.Run.ID
		if directive, err = directiveFor(life, job); err != nil || directive == agentproto.Kill {
			return err
		}
		return renewLease(life, job)
	})
	if err != nil || directive != seen {
		return directive, err
	}
	changes, unsubscribe := c.Store.Subscribe(func(change model.Change) bool { return change.ID == runID })
	defer unsubscribe()
	timeout := time.After(c.Config.Lease / beatsPerLease)
	for {
		if err := c.View(ctx, caller, read); err != nil || directive != seen {
			return directive, err
		}
		select {
		case <-changes:
		case <-timeout:
			return directive, nil
		case <-c.Draining():
			return directive, nil
		case <-ctx.Done():
			return directive, ctx.Err()
		}
	}
}

func directiveFor(life runs.Lifecycle, job *model.Job) (agentproto.Directive, error) {
	fence := life.Caller.Token().Fence
	switch {
	case job.Fence == fence && !life.Run.ForceCanceledAt.IsZero():
		return agentproto.Kill, nil
	case !job.HeldBy(fence):
		return "", errLeaseLost
	case life.Run.CancelRequested():
		return agentproto.Interrupt, nil
	}
	return agentproto.Continue, nil
}

func renewLease(life runs.Lifecycle, job *model.Job) error {
	s := life.Session
	if job.Status == model.JobQueued {
		job.Start(s.Now)
		if err := start(life, job.Phase); err != nil {
			return err
		}
	}
	job.LeaseEndsAt = s.Now.Add(s.Service.Config.Lease)
	if err := store.Jobs.Update(s.Tx, job); err != nil {
		return err
	}
	agent, err := s.Tx.LockAgent(job.AgentID)
	if errors.Is(err, model.ErrNotFound) || (err == nil && agent.Status == model.AgentExited) {
		return nil
	}
	if err != nil {
		return err
	}
	agent.LastPingAt = s.Now
	return pools.SaveAgent(trusted.Of(s), agent, model.AgentBusy)
}

func start(life runs.Lifecycle, phase model.Phase) error {
	if phase == model.PhasePlan {
		return life.MoveTo(model.RunPlanning)
	}
	// A change of state discards every waiting plan, so this only guards against a fault in that.
	if life.Stale() || life.Workspace.LockedBy != life.Run.ID {
		return model.Conflict("%s", runs.StaleReason)
	}
	version, err := life.Configuration()
	if err != nil {
		return err
	}
	if version.Provisional || !version.MayApply {
		life.Workspace.CurrentConfigurationID = version.ID
		if err := store.Workspaces.Update(life.Tx, life.Workspace); err != nil {
			return err
		}
	}
	return life.MoveTo(model.RunApplying)
}

// expireLease takes a job from its agent, if its lease had ended by a time and has not been renewed.
func expireLease(s trusted.Session, jobID string, now time.Time) error {
	life, job, err := runs.LoadJob(s, jobID)
	if err != nil || job.Ended() || job.AgentID == "" || !job.LeaseEndsAt.Before(now) {
		return err
	}
	name := job.AgentID
	if agent, err := store.Agents.Get(s.Tx, job.AgentID); err == nil {
		name = agent.Name
	}
	return abandon(life, job, fmt.Sprintf("The agent %q was not heard from for %s, and is taken to have died.", name, s.Service.Config.Lease))
}
