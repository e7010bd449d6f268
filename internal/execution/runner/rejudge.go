package runner

import (
	"context"

	"github.com/loam-iac/loam/internal/protocol/check"
)

// Rejudge runs checks on the plan that ReadBundle read, and changes nothing in it. The request is the one that the plan
// was made by. Apply may follow, unless the error is a *Blocked.
func (r *Run) Rejudge(ctx context.Context, req PlanRequest) (report check.Report, err error) {
	req.WorkingDirectory = r.manifest.WorkingDirectory
	if err := r.setUp(ctx, req.State); err != nil {
		return report, err
	}
	if err := r.initForApply(ctx); err != nil {
		return report, err
	}
	if err := r.refuseSources(req); err != nil {
		return report, err
	}
	if err := r.takeStablePath(ctx); err != nil {
		return report, err
	}
	if err := r.readForChecks(ctx, req); err != nil {
		return report, err
	}
	if _, err := r.showPlan(ctx); err != nil {
		return report, err
	}
	if report, err = r.Check(ctx, req); err == nil && report.Blocked() {
		err = &Blocked{report}
	}
	return report, err
}
