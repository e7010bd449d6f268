package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/local/module"
	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// moduleResult is what --json prints. Its keys are those of Cloudify's Terraform plugin, where that has one.
type moduleResult struct {
	*plannedResult
	Applied   *loamapi.Changes            `json:"applied,omitempty"`
	Resources map[string]*module.Resource `json:"resources"`
	Outputs   map[string]module.Output    `json:"outputs"`
}

type plannedResult struct {
	HasChanges bool            `json:"has_changes"`
	Changes    loamapi.Changes `json:"changes"`
	Plan       json.RawMessage `json:"plan"`
	PlanText   string          `json:"plain_text_plan"`
	Blocked    bool            `json:"blocked"`
	Checks     []check.Result  `json:"checks"`
	Cost       *check.Estimate `json:"cost,omitempty"`
	// Infracost is Cost again, whichever estimator made it.
	Infracost     *check.Estimate `json:"infracost,omitempty"`
	InfracostText string          `json:"plain_text_infracost,omitempty"`
}

func (o *moduleOptions) describePlan(cmd *cobra.Command, s *module.Session, plan *runner.Plan) (r *plannedResult, err error) {
	r = &plannedResult{
		HasChanges: plan.HasChanges, Changes: plan.Changes,
		Blocked: plan.Report.Blocked(), Checks: append([]check.Result{}, plan.Report.Results...), Cost: plan.Report.Cost(),
	}
	if r.Cost != nil {
		r.Infracost, r.InfracostText = r.Cost, r.Cost.Text()
	}
	if r.Plan, err = s.PlanJSON(o.showSensitive); err != nil {
		return nil, err
	}
	r.PlanText, err = s.PlanText(cmd.Context())
	return r, err
}

// printWithState prints a result as JSON, with the resources and outputs as they are now.
func (o *moduleOptions) printWithState(cmd *cobra.Command, s *module.Session, result moduleResult) (err error) {
	if result.Resources, err = s.Resources(cmd.Context(), o.showSensitive); err != nil {
		return err
	}
	state, err := s.State(cmd.Context())
	if err != nil {
		return err
	}
	if result.Outputs, err = module.OutputsIn(state, o.showSensitive); err != nil {
		return err
	}
	return printJSON(cmd, result)
}
