package control

import (
	"context"
	"errors"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// PlanJSON returns a plan as JSON. That holds every secret in clear, so it is for the workspace's
// administrators and for the run tasks that judge the run.
func (s *Session) PlanJSON(planID string) (*Content, error) {
	f, job, err := s.loadJob(planID)
	if err != nil {
		return nil, err
	}
	if job.Phase != model.PhasePlan || (!s.rights.on(f.workspace).Has(model.AdministerWorkspace) && s.rights.judgedRunID != f.run.ID) {
		return nil, store.Jobs.NotFound()
	}
	return s.content(f.run.PlanJSONBlobID)
}

// maxReadPlan is the most bytes of a plan's JSON that the server decodes.
const maxReadPlan = 128 << 20

// RedactedPlan returns a plan without its sensitive values, to anyone who may read its run.
func (c *Service) RedactedPlan(ctx context.Context, caller Caller, planID string) (*tffile.Plan, error) {
	var run *model.Run
	var content *Content
	if err := c.View(ctx, caller, func(s *Session) error {
		job, err := s.Job(model.PhasePlan, planID)
		if err != nil {
			return err
		}
		if run, err = store.Runs.Get(s.tx, job.RunID); err == nil {
			content, err = s.content(run.PlanJSONBlobID)
		}
		return err
	}); err != nil {
		return nil, err
	}
	plan, err := c.readPlan(ctx, content)
	if err == nil {
		plan.Redact(run.IsSecretInput)
	}
	return plan, err
}

func (c *Service) readPlan(ctx context.Context, content *Content) (*tffile.Plan, error) {
	if content.Size() > maxReadPlan {
		return nil, model.TooLarge("plan's JSON", maxReadPlan)
	}
	plan, err := tffile.ReadPlan(c.Open(ctx, content))
	if errors.Is(err, tffile.ErrNotPlan) {
		return nil, model.Conflict("the agent's JSON is not in the shape of a plan")
	}
	return plan, err
}
