package runs

import (
	"context"
	"time"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// LateStateWindow is how long after its end an apply that was cut off may deliver its state. It outlasts a holiday
// through which a node stays down. After it, the agent keeps the state for a person.
const LateStateWindow = 30 * 24 * time.Hour

// AwaitsState tells whether an apply may still have state to deliver: it is at work, or it ended without its agent's word
// that all was delivered.
func (life Lifecycle) AwaitsState(job *model.Job) bool {
	if job.Phase != model.PhaseApply || job.Attempts == 0 {
		return false
	}
	cutOff := job.AgentID == "" || !life.Run.ForceCanceledAt.IsZero()
	return !job.Ended() || (cutOff && life.Now.Before(job.EndedAt.Add(LateStateWindow)))
}

// RevokeJobTokens ends the tokens that the agents of a finished run still have. State that they have not delivered stays with them.
func RevokeJobTokens(s *session.Session, runID string) error {
	life, err := Open(s, runID, model.ReadRuns)
	if err != nil {
		return err
	}
	if !s.Can(life.Workspace.Scope()).Has(model.ManageAgentPools) {
		return store.Runs.NotFound()
	}
	if !life.Run.Status.Final() {
		return model.Conflict("run %s is %s; cancel it first", runID, life.Run.Status)
	}
	for _, jobID := range []string{life.Run.PlanID, life.Run.ApplyID} {
		tokens, err := s.Tx.TokensOfJob(jobID)
		if err != nil {
			return err
		}
		for _, token := range tokens {
			if err := store.Tokens.Delete(s.Tx, token.ID); err != nil {
				return err
			}
		}
	}
	return s.Audit("revoke_tokens", life.Run.Subject().Named(life.Workspace.Name))
}

// EndJob closes a job, and lets its tokens run out.
func (life Lifecycle) EndJob(job *model.Job, status model.JobStatus) error {
	job.End(status, life.Now)
	if err := store.Jobs.Update(life.Tx, job); err != nil {
		return err
	}
	tokens, err := life.Tx.TokensOfJob(job.ID)
	if err != nil {
		return err
	}
	for _, token := range tokens {
		token.ExpiresAt = life.Now.Add(time.Hour) // The agent may repeat a call whose answer it lost.
		if token.Kind == model.TokenJob && life.AwaitsState(job) {
			token.ExpiresAt = life.Now.Add(LateStateWindow)
		}
		if err := store.Tokens.Update(life.Tx, token); err != nil {
			return err
		}
	}
	return nil
}

// LoadJob reads a job and its run.
func LoadJob(s trusted.Session, id string) (Lifecycle, *model.Job, error) {
	job, err := store.Jobs.Get(s.Tx, id)
	if err != nil {
		return Lifecycle{}, nil, err
	}
	life, err := Load(s, job.RunID)
	return life, job, err
}

// JobDetails is a plan or an apply, with what is shown with it.
type JobDetails struct {
	*model.Job
	Run     *model.Run
	LogLink string
}

// Job returns a plan or an apply.
func Job(s *session.Session, phase model.Phase, id string) (*JobDetails, error) {
	life, job, err := LoadJob(trusted.Of(s), id)
	if err != nil {
		return nil, err
	}
	if job.Phase != phase || !s.Rights.On(life.Workspace).Has(model.ReadRuns) {
		return nil, store.Jobs.NotFound()
	}
	return &JobDetails{Job: job, Run: life.Run, LogLink: s.Sign(session.LinkLog, id)}, nil
}

// NoteFailureRead records, if an apply has failed, that the caller's CLI has come to its log.
func NoteFailureRead(ctx context.Context, c *session.Service, caller session.Caller, applyID string) error {
	var apply *JobDetails
	err := c.View(ctx, caller, func(s *session.Session) (err error) {
		apply, err = Job(s, model.PhaseApply, applyID)
		return err
	})
	if err != nil || apply.Status != model.JobErrored || apply.Run.FailureRead {
		return err
	}
	return c.UpdateUnder(ctx, session.TheServer, store.RootOf(applyID), func(s *session.Session) error {
		run, err := store.Runs.Get(s.Tx, apply.RunID)
		if err != nil {
			return err
		}
		run.FailureRead = true
		return store.Runs.Update(s.Tx, run)
	})
}
