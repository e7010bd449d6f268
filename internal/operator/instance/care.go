package instance

import (
	"context"
	"fmt"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/runs"
)

// takeCare makes runs cautious from the moment that the platform team's part of the order changes, until one succeeds. That part
// is the revision and the fixed inputs. The instance's author did not ask for the change, so it must cost them nothing unseen.
func (p *pass) takeCare() {
	switch {
	case p.Workspace.CurrentStateVersion == nil && !runs.Active(p.status.Run):
		p.status.Settled = p.own.platform
	case p.status.Settled != p.own.platform:
		p.status.Settled = ""
	}
	if p.Cautious = p.status.Settled == ""; p.Cautious {
		p.Why = fmt.Sprintf("Offering %s has version %s for it", p.offering.Name, p.own.revision.Version)
	}
}

// ranOwnOrder reports that the run of the status is for the instance as it is now.
func (p *pass) ranOwnOrder() bool {
	return p.Revision != "" && p.status.RunRevision == p.Revision && p.status.PendingRun == nil && p.status.Run != nil
}

func (p *pass) noteSuccess() {
	if p.ranOwnOrder() && runs.Succeeded(p.status.Run) {
		p.status.Settled, p.status.Version = p.own.platform, p.own.revision.Version
	}
}

// applyIfHarmless does for a cautious run what applyMethod auto would have done, unless something would be lost.
func (p *pass) applyIfHarmless(ctx context.Context) error {
	run := p.status.Run
	automatic := p.offering.Spec.ManagedWorkspace.ApplyMethod == "auto"
	if !p.Cautious || !automatic || !p.ranOwnOrder() || !run.AwaitingApproval || run.HoldReason != "" || run.Changes == nil {
		return nil
	}
	if loses(*run.Changes) {
		run.HoldReason = "What the Offering has changed would destroy, replace or forget something"
		return nil
	}
	comment := "Applied without a person: the Offering's applyMethod is auto, and the plan destroys nothing"
	if err := p.TFE.Runs.Apply(ctx, run.ID, tfe.RunApplyOptions{Comment: &comment}); err != nil {
		return fmt.Errorf("applying %s: %w", run.ID, err)
	}
	run.Status, run.AwaitingApproval = string(tfe.RunConfirmed), false
	return nil
}

// loses counts on a replacement being a destruction too.
func loses(plan v1alpha2.Changes) bool { return plan.Destroy > 0 || plan.Forget > 0 }
