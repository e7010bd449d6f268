package instance

import (
	"context"
	"encoding/json"
	"slices"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/plaintext"
	"github.com/loam-iac/loam/internal/operator/module"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

const longestMessage = 500

func (p *pass) newest() *v1alpha1.Revision { return &p.offering.Status.Revisions[0] }

// untouched reports that the instance has nothing to lose, and is not about to.
func (p *pass) untouched() bool {
	idle := !runs.Active(p.status.Run) || p.status.Run.AwaitingApproval
	return p.Workspace.CurrentStateVersion == nil && p.status.Version == "" && idle
}

// chooseRevision keeps the one that the instance has, until its turn comes.
func (p *pass) chooseRevision(ctx context.Context) error {
	offering, upgrade := p.offering, p.status.Upgrade
	hasTurn := offering.Status.Rollout != nil && slices.Contains(offering.Status.Rollout.Turns, p.object.Key())
	switch {
	case p.untouched(), offering.Status.Revision(p.status.Revision) == nil:
		p.status.Revision = offering.Status.OrderRevision
	case hasTurn && !offering.Spec.Rollout.Paused && upgrade != nil && upgrade.Revision == p.newest().ID && upgrade.Phase.Planned():
		p.status.Revision, upgrade.Phase = upgrade.Revision, v1alpha1.UpgradeApplying
	case p.status.Revision != p.newest().ID && p.status.Revision != p.status.AppliedRevision:
		return p.stepBack(ctx)
	}
	return nil
}

// stepBack takes an instance whose turn was for a revision that is withdrawn back to the one that it has applied, unless
// it has begun to apply the other. Nobody is to approve that any more.
func (p *pass) stepBack(ctx context.Context) error {
	run := p.status.Run
	if p.offering.Status.Revision(p.status.AppliedRevision) == nil || run == nil {
		return nil
	}
	if err := p.Driver().Withdraw(ctx, run); err != nil {
		return err
	}
	if run.Status == string(tfe.RunDiscarded) {
		p.status.Revision = p.status.AppliedRevision
	}
	return nil
}

// followUpgrade takes how the instance's own steps have ended. Nothing that goes wrong here makes the instance less Ready.
func (p *pass) followUpgrade(ctx context.Context, own error) {
	newest := p.newest()
	if old := p.status.Upgrade; old != nil && old.Revision != newest.ID {
		if p.previewCall().Driver().Abandon(ctx, old.Preview.Run) != nil {
			p.Warn("PlanLeft", "The plan of version %s could not be stopped", old.Version)
		}
		p.status.Upgrade = nil
	}
	// It may have the newest already, from a turn before the Offering went to another revision and came back.
	unapplied := p.status.AppliedRevision != "" && p.status.AppliedRevision != newest.ID
	if p.status.Upgrade == nil && (p.status.Revision != newest.ID || unapplied) {
		first := v1alpha1.UpgradeProgress{Revision: newest.ID, Phase: v1alpha1.UpgradePlanning}
		p.status.Upgrade = &v1alpha1.Upgrade{UpgradeProgress: first, Version: newest.Version}
	}
	switch {
	case p.status.Revision != newest.ID:
		p.reach(p.beforeTurn(ctx, own))
	case p.status.Upgrade == nil:
	case p.ranOwnOrder() && runs.Succeeded(p.status.Run), p.Workspace != nil && p.untouched():
		p.status.Upgrade = nil
	default:
		p.reach(p.afterTurn(own))
	}
}

// reach records a phase and its cause. A failure stands while the next attempt is under way, so that the rollout stays halted.
func (p *pass) reach(phase v1alpha1.UpgradePhase, cause error) {
	upgrade := p.status.Upgrade
	if reconcile.Transient(cause) {
		p.Soon()
		return
	}
	undecided := phase == v1alpha1.UpgradePlanning || phase == v1alpha1.UpgradeApplying || phase == v1alpha1.UpgradeHeld
	if upgrade.Phase == v1alpha1.UpgradeFailed && undecided {
		return
	}
	upgrade.Phase, upgrade.Message = phase, ""
	if cause != nil && phase != v1alpha1.UpgradePlanning && phase != v1alpha1.UpgradeApplying {
		upgrade.Message = plaintext.Shorten(tfeclient.Describe(cause), longestMessage)
	}
}

// atWork reports that a pass has ended on a run that will end by itself.
func atWork(run *v1alpha2.RunStatus, outcome error) bool {
	reason := reconcile.ReasonOf(outcome)
	heldUp := run != nil && run.Status == string(tfe.RunPending) && run.Obstacle != ""
	return reason == module.ReasonUploading || (reason == runs.ReasonRunning && !heldUp)
}

func errored(run *v1alpha2.RunStatus) bool { return run != nil && run.Status == string(tfe.RunErrored) }

func (p *pass) beforeTurn(ctx context.Context, own error) (v1alpha1.UpgradePhase, error) {
	p.status.Upgrade.Changes = v1alpha2.Changes{}
	switch reason := reconcile.ReasonOf(own); {
	case !p.synced, reason == runs.ReasonDestroyed:
		return v1alpha1.UpgradeSkipped, own
	case p.untouched():
		return v1alpha1.UpgradeSkipped, reconcile.Wait(ReasonAwaitingUpgrade, "It has made nothing yet, and gets what new orders get")
	case atWork(p.status.Run, own):
		return v1alpha1.UpgradePlanning, nil
	case reason == runs.ReasonRunning:
		return v1alpha1.UpgradeSkipped, own
	case p.next.err != nil:
		return v1alpha1.UpgradeFailed, p.next.err
	}

	err := p.preview(ctx)
	run := p.status.Upgrade.Preview.Run
	switch {
	case atWork(nil, err):
		return v1alpha1.UpgradePlanning, nil
	case err != nil && errored(p.status.Run):
		// It fails with the version that it has, too.
		return v1alpha1.UpgradeSkipped, err
	case err != nil:
		return v1alpha1.UpgradeFailed, err
	case run.Changes == nil || *run.Changes == v1alpha2.Changes{}:
		return v1alpha1.UpgradeUnchanged, nil
	}
	if p.status.Upgrade.Changes = *run.Changes; loses(*run.Changes) {
		return v1alpha1.UpgradeDestructive, nil
	}
	return v1alpha1.UpgradeChanged, nil
}

func (p *pass) afterTurn(own error) (v1alpha1.UpgradePhase, error) {
	run := p.status.Run
	if p.ranOwnOrder() && run.Changes != nil {
		p.status.Upgrade.Changes = *run.Changes
	}
	switch {
	case p.ranOwnOrder() && errored(run):
		return v1alpha1.UpgradeFailed, own
	case atWork(run, own):
		return v1alpha1.UpgradeApplying, nil
	}
	return v1alpha1.UpgradeHeld, own
}

func (p *pass) previewCall() *module.Call {
	p.status.Upgrade.Preview.WorkspaceID = p.status.WorkspaceID
	return &module.Call{
		Pass: p.Pass, Spec: &v1alpha2.ModuleSpec{}, Status: &p.status.Upgrade.Preview, Workspace: p.Workspace, Speculative: true,
		Why: "a look at version " + p.newest().Version + " of Offering " + p.offering.Name,
	}
}

// preview returns nil once the newest revision has been planned with the present inputs, settings and state.
func (p *pass) preview(ctx context.Context) error {
	settings, err := json.Marshal(p.offering.Spec.ManagedWorkspace)
	if err != nil {
		return err
	}
	state := ""
	if current := p.Workspace.CurrentStateVersion; current != nil {
		state = current.ID
	}
	call := p.previewCall()
	p.next.fill(call)
	call.Revision = reconcile.Digest(call.Revision, settings, state)
	if err := call.RefreshRun(ctx); err != nil {
		return err
	}
	if err := call.RunRevision(ctx); err != nil {
		return err
	}
	return runs.Verdict(call.Status.Run, "change spec.restartedAt")
}
