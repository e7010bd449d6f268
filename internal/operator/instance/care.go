package instance

import (
	"context"
	"fmt"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/runs"
)

// takeCare makes runs cautious from the moment that anything outside the spec changes, until one succeeds: the revision, a fixed
// input, a Secret, or another object's output. The instance's author did not ask for that, so it must cost them nothing unseen.
func (p *pass) takeCare() {
	switch {
	case p.Workspace.CurrentStateVersion == nil && !runs.Active(p.status.Run):
		p.status.Settled = p.own.outside
	case p.status.Settled != p.own.outside:
		p.status.Settled = ""
	}
	if p.Cautious = p.status.Settled == ""; p.Cautious {
		p.Why = fmt.Sprintf("version %s of Offering %s, with the values from outside its spec", p.own.revision.Version, p.offering.Name)
	}
}

// ranOwnOrder reports that the run of the status is for the instance as it is now.
func (p *pass) ranOwnOrder() bool {
	return p.Revision != "" && p.status.RunRevision == p.Revision && p.status.PendingRun == nil && p.status.Run != nil
}

func (p *pass) noteSuccess() {
	if p.ranOwnOrder() && runs.Succeeded(p.status.Run) {
		p.status.Settled, p.status.AppliedRevision, p.status.Version = p.own.outside, p.own.revision.ID, p.own.revision.Version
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
		run.HoldReason = fmt.Sprintf("Version %s, or a value from outside the spec, would destroy, replace or forget something",
			p.own.revision.Version)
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
