package control

import (
	"context"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

var errLeaseLost = model.Conflict("the job's lease is lost")

// MustHoldJob refuses any token but a job's. It needs no transaction, so it can come before a large body is read.
func (c Caller) MustHoldJob() error {
	if c.token.Kind != model.TokenJob {
		return model.Unauthorized("this route takes the token of a claimed job")
	}
	return nil
}

func (s *Session) loadJob(id string) (flow, *model.Job, error) {
	job, err := store.Jobs.Get(s.tx, id)
	if err != nil {
		return flow{}, nil, err
	}
	f, err := s.loadFlow(job.RunID)
	return f, job, err
}

func (s *Session) callersJob() (flow, *model.Job, error) {
	if err := s.caller.MustHoldJob(); err != nil {
		return flow{}, nil, err
	}
	return s.loadJob(s.caller.token.JobID)
}

// heldJob returns the caller's job, as long as its claim is the latest.
func (s *Session) heldJob() (flow, *model.Job, error) {
	f, job, err := s.callersJob()
	if err == nil && !job.HeldBy(s.caller.token.Fence) {
		err = errLeaseLost
	}
	return f, job, err
}

// JobDetails is a plan or an apply, with what is shown with it.
type JobDetails struct {
	*model.Job
	Run     *model.Run
	LogLink string
}

// Job returns a plan or an apply.
func (s *Session) Job(phase model.Phase, id string) (*JobDetails, error) {
	f, job, err := s.loadJob(id)
	if err != nil {
		return nil, err
	}
	if job.Phase != phase || !s.rights.on(f.workspace).Has(model.ReadRuns) {
		return nil, store.Jobs.NotFound()
	}
	return &JobDetails{Job: job, Run: f.run, LogLink: s.sign(linkLog, id)}, nil
}

// NoteFailureRead records, if an apply has failed, that the caller's CLI has come to its log.
func (c *Service) NoteFailureRead(ctx context.Context, caller Caller, applyID string) error {
	var apply *JobDetails
	err := c.View(ctx, caller, func(s *Session) (err error) {
		apply, err = s.Job(model.PhaseApply, applyID)
		return err
	})
	if err != nil || apply.Status != model.JobErrored || apply.Run.FailureRead {
		return err
	}
	return c.Update(ctx, theServer, func(s *Session) error {
		run, err := store.Runs.Get(s.tx, apply.RunID)
		if err != nil {
			return err
		}
		run.FailureRead = true
		return store.Runs.Update(s.tx, run)
	})
}

// JobConfiguration returns the archive that the caller's job runs.
func (s *Session) JobConfiguration() (*Content, error) {
	f, _, err := s.heldJob()
	if err != nil {
		return nil, err
	}
	version, err := store.Configurations.Get(s.tx, f.run.ConfigurationID)
	if err != nil {
		return nil, err
	}
	return s.content(version.BlobID)
}

// JobPlan returns the saved plan that the caller's job applies.
func (s *Session) JobPlan() (*Content, error) {
	f, _, err := s.heldJob()
	if err != nil {
		return nil, err
	}
	return s.content(f.run.PlanBlobID)
}

// SaveJobPlan takes the saved plan from the caller's job.
func (c *Service) SaveJobPlan(ctx context.Context, caller Caller, body Upload) error {
	return c.savePlanPart(ctx, caller, body, func(run *model.Run) *string { return &run.PlanBlobID })
}

// SaveJobPlanJSON takes the plan as JSON from the caller's job.
func (c *Service) SaveJobPlanJSON(ctx context.Context, caller Caller, body Upload) error {
	return c.savePlanPart(ctx, caller, body, func(run *model.Run) *string { return &run.PlanJSONBlobID })
}

func (c *Service) savePlanPart(ctx context.Context, caller Caller, body Upload, part func(*model.Run) *string) error {
	if err := caller.MustHoldJob(); err != nil {
		return err
	}
	return c.receive(ctx, caller, body.within("plan", MaxPlan), func(s *Session, blob *store.Blob) error {
		f, job, err := s.heldJob()
		if err != nil {
			return err
		}
		if job.Phase != model.PhasePlan {
			return model.Conflict("an apply cannot change its plan")
		}
		if err := store.Blobs.Delete(s.tx, *part(f.run)); err != nil {
			return err
		}
		*part(f.run) = blob.ID
		if err := s.keep(blob, f.workspace.ID); err != nil {
			return err
		}
		return store.Runs.Update(s.tx, f.run)
	})
}
