package runs

import (
	"context"
	"errors"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// PlanJSON returns a plan as JSON. That holds every secret in clear, so it is for the workspace's
// administrators and for the run tasks that judge the run.
func PlanJSON(s *session.Session, planID string) (*session.Content, error) {
	life, job, err := LoadJob(trusted.Of(s), planID)
	if err != nil {
		return nil, err
	}
	if job.Phase != model.PhasePlan || (!s.Rights.On(life.Workspace).Has(model.AdministerWorkspace) && s.Rights.JudgedRunID != life.Run.ID) {
		return nil, store.Jobs.NotFound()
	}
	return s.Content(life.Run.PlanJSONBlobID)
}

// maxReadPlan is the most bytes of a plan's JSON that the server decodes.
const maxReadPlan = 128 << 20

// RedactedPlan returns a plan without its sensitive values, to anyone who may read its run.
func RedactedPlan(ctx context.Context, c *session.Service, caller session.Caller, planID string) (*tffile.Plan, error) {
	var run *model.Run
	var content *session.Content
	if err := c.View(ctx, caller, func(s *session.Session) error {
		job, err := Job(s, model.PhasePlan, planID)
		if err != nil {
			return err
		}
		run = job.Run
		content, err = s.Content(run.PlanJSONBlobID)
		return err
	}); err != nil {
		return nil, err
	}
	plan, err := ReadPlan(ctx, trusted.ServiceOf(c), content)
	if err == nil {
		plan.Redact(run.IsSecretInput)
	}
	return plan, err
}

// ReadPlan parses the stored JSON of a plan.
func ReadPlan(ctx context.Context, c trusted.Service, content *session.Content) (*tffile.Plan, error) {
	if content.Size() > maxReadPlan {
		return nil, model.TooLarge("plan's JSON", maxReadPlan)
	}
	done, err := c.Decoding(ctx, content.Size())
	if err != nil {
		return nil, err
	}
	defer done()
	plan, err := tffile.ReadPlan(c.Open(ctx, content))
	if errors.Is(err, tffile.ErrNotPlan) {
		return nil, model.Conflict("the agent's JSON is not in the shape of a plan")
	}
	return plan, err
}
