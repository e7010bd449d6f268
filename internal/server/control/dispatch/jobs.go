package dispatch

import (
	"context"
	"fmt"
	"slices"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

var errLeaseLost = model.Conflict("the job's lease is lost")

func callersJob(s *session.Session) (runs.Lifecycle, *model.Job, error) {
	if err := s.Caller.MustHoldJob(); err != nil {
		return runs.Lifecycle{}, nil, err
	}
	return runs.LoadJob(trusted.Of(s), s.Caller.Token().JobID)
}

// heldJob returns the caller's job, as long as its claim is the latest.
func heldJob(s *session.Session) (runs.Lifecycle, *model.Job, error) {
	life, job, err := callersJob(s)
	if err == nil && !job.HeldBy(s.Caller.Token().Fence) {
		err = errLeaseLost
	}
	return life, job, err
}

// JobConfiguration returns the archive that the caller's job runs.
func JobConfiguration(s *session.Session) (*session.Content, error) {
	life, _, err := heldJob(s)
	if err != nil {
		return nil, err
	}
	version, err := life.Configuration()
	if err != nil {
		return nil, err
	}
	return s.Content(version.BlobID)
}

// JobPlan returns the saved plan that the caller's job applies.
func JobPlan(s *session.Session) (*session.Content, error) {
	life, _, err := heldJob(s)
	if err != nil {
		return nil, err
	}
	return s.Content(life.Run.PlanBlobID)
}

// SaveJobPlan takes the saved plan from the caller's job.
func SaveJobPlan(ctx context.Context, c *session.Service, caller session.Caller, body session.Upload) error {
	return savePlanPart(ctx, c, caller, body, func(run *model.Run) *string { return &run.PlanBlobID })
}

// SaveJobPlanJSON takes the plan as JSON from the caller's job.
func SaveJobPlanJSON(ctx context.Context, c *session.Service, caller session.Caller, body session.Upload) error {
	return savePlanPart(ctx, c, caller, body, func(run *model.Run) *string { return &run.PlanJSONBlobID })
}

func savePlanPart(
	ctx context.Context, c *session.Service, caller session.Caller, body session.Upload, part func(*model.Run) *string,
) error {
	if err := caller.MustHoldJob(); err != nil {
		return err
	}
	plan := body.Within("plan", session.MaxPlan)
	return c.Receive(ctx, caller, caller.JobLock(), plan, func(s *session.Session, upload *store.Upload) error {
		life, job, err := heldJob(s)
		if err != nil {
			return err
		}
		if job.Phase != model.PhasePlan {
			return model.Conflict("an apply cannot change its plan")
		}
		if err := store.Blobs.Delete(s.Tx, *part(life.Run)); err != nil {
			return err
		}
		if *part(life.Run), err = s.Keep(upload, life.Workspace.ID); err != nil {
			return err
		}
		return store.Runs.Update(s.Tx, life.Run)
	})
}

// JobModules returns the saved plan whose modules the caller's plan must reuse, or nil if there is none.
func JobModules(s *session.Session) (*session.Content, error) {
	life, _, err := heldJob(s)
	if err != nil {
		return nil, err
	}
	earlier, err := life.ModulesToReuse()
	if err != nil || earlier == nil {
		return nil, err
	}
	return s.Content(earlier.PlanBlobID)
}

// AppendJobLog adds text at an offset into the output of the caller's attempt.
func AppendJobLog(s *session.Session, offset int64, text []byte) error {
	_, job, err := heldJob(s)
	if err != nil {
		return err
	}
	log, err := store.Blobs.Get(s.Tx, job.ID)
	if err != nil || log.Size >= session.MaxLog {
		return err
	}
	have := log.Size - job.LogStart
	if offset < 0 || offset > have {
		return model.Invalid("offset", "the log has %d bytes, so text cannot go at offset %d", have, offset)
	}
	text = text[min(have-offset, int64(len(text))):]
	if log.Size+int64(len(text)) >= session.MaxLog {
		text = fmt.Appendf(text, "\nThe log has reached %d MiB. The rest is not kept.\n", session.MaxLog>>20)
	}
	return runs.AppendLog(trusted.Of(s), log, text)
}

// JobPolicies returns the files of a set that the caller's job was given.
func JobPolicies(s *session.Session, versionID string) (*session.Content, error) {
	life, _, err := heldJob(s)
	if err != nil {
		return nil, err
	}
	checks, err := store.RunChecks.Get(s.Tx, life.Run.ID)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(checks.PolicySets, func(set model.GivenPolicySet) bool { return set.VersionID == versionID }) {
		return nil, store.PolicySetVersions.NotFound()
	}
	version, err := store.PolicySetVersions.Get(s.Tx, versionID)
	if err != nil {
		return nil, err
	}
	return s.Content(version.BlobID)
}
