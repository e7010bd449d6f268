package controltest

import (
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/server/control/dispatch"
	"github.com/loam-iac/loam/internal/server/control/pools"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/version"
)

// Agent plays an agent, with no engine.
type Agent struct {
	Caller
	ID string
}

// Agent registers an agent in the built-in pool.
func (w *World) Agent() Agent {
	w.t.Helper()
	agent, err := w.Bearer(agentToken).Register()
	require.NoError(w.t, err)
	return agent
}

// Register adds an agent to the pool whose token the caller holds.
func (c Caller) Register() (Agent, error) {
	agent := Agent{Caller: c}
	err := c.Try(func(s *session.Session) error {
		registered, err := pools.RegisterAgent(s, agentproto.Registration{Name: "agent", Version: version.String()}, "")
		if err == nil {
			agent.ID = registered.ID
		}
		return err
	})
	return agent, err
}

// Job is one claim of a plan or an apply. Its caller holds the job's token.
type Job struct {
	*dispatch.Assignment
	Caller
}

// Claim returns the pool's next job, or nil if none waits.
func (a Agent) Claim() *Job {
	w := a.world
	w.t.Helper()
	assignment, err := dispatch.Claim(w.t.Context(), w.Service, a.Caller.Caller, a.ID, 0)
	require.NoError(w.t, err)
	if assignment == nil {
		return nil
	}
	return &Job{assignment, w.Bearer(assignment.JobToken)}
}

// Start claims and starts the next job, which must be of this phase.
func (a Agent) Start(phase model.Phase) *Job {
	t := a.world.t
	t.Helper()
	job := a.Claim()
	require.NotNil(t, job, "no %s is queued", phase)
	require.Equal(t, phase, job.Job.Phase)
	require.NoError(t, Err(job.Heartbeat()))
	return job
}

// Plan carries out the next job, a plan that finds changes.
func (a Agent) Plan() {
	a.world.t.Helper()
	require.NoError(a.world.t, a.Start(model.PhasePlan).FinishPlan(agentproto.Result{HasChanges: true}))
}

// Apply carries out the next job, an apply that leaves this state.
func (a Agent) Apply(state string) {
	a.world.t.Helper()
	job := a.Start(model.PhaseApply)
	require.NoError(a.world.t, Err(job.SaveState(state)))
	require.NoError(a.world.t, job.Finish(agentproto.Result{Outcome: agentproto.Succeeded}))
}

// Heartbeat renews the lease, and does not wait.
func (j *Job) Heartbeat() (agentproto.Directive, error) {
	return dispatch.Heartbeat(j.world.t.Context(), j.world.Service, j.Caller.Caller, "")
}

// SaveState sends a state that the engine wrote.
func (j *Job) SaveState(state string) (*model.StateVersion, error) {
	return dispatch.SaveJobState(j.world.t.Context(), j.world.Service, j.Caller.Caller, textUpload(state))
}

// SavePlanJSON sends the plan as JSON.
func (j *Job) SavePlanJSON(plan string) error {
	return dispatch.SaveJobPlanJSON(j.world.t.Context(), j.world.Service, j.Caller.Caller, textUpload(plan))
}

// FinishPlan sends a saved plan, and then the result as a success.
func (j *Job) FinishPlan(result agentproto.Result) error {
	if err := dispatch.SaveJobPlan(j.world.t.Context(), j.world.Service, j.Caller.Caller, textUpload("a saved plan")); err != nil {
		return err
	}
	result.Outcome = agentproto.Succeeded
	return j.Finish(result)
}

// Finish sends the agent's last word.
func (j *Job) Finish(result agentproto.Result) error {
	j.world.Clock.Step(time.Millisecond)
	return dispatch.FinishJob(j.world.t.Context(), j.world.Service, j.Caller.Caller, result)
}

func textUpload(text string) session.Upload { return session.Upload{Reader: strings.NewReader(text)} }
