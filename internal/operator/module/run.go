package module

import (
	"context"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/outputs"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

const runAgain = "change spec.restartedAt"

func (p *pass) driver() runs.Driver {
	return runs.Driver{Pass: p.Pass, Ledger: &p.status.RunLedger, WorkspaceID: p.status.WorkspaceID}
}

// refreshRun comes before the workspace is read, so that a run seen to have ended is never paired with
// the state from before it.
func (p *pass) refreshRun(ctx context.Context) error {
	if p.status.WorkspaceID == "" {
		return nil
	}
	p.Follow(p.status.WorkspaceID)
	if p.status.PendingRun != nil {
		run, err := p.driver().Recover(ctx)
		if run != nil {
			return p.driver().Track(ctx, run, &p.status.Run)
		}
		if err != nil && !tfeclient.NotFound(err) {
			return err
		}
	}
	return p.driver().Refresh(ctx, p.status.Run)
}

// followRepair takes a person's later run of the Module's configuration for the Module's own, if that did not succeed.
func (p *pass) followRepair(ctx context.Context) error {
	own, current := p.status.Run, p.workspace.CurrentRun
	if own == nil || runs.Active(own) || runs.Succeeded(own) || p.status.PendingRun != nil || current == nil || current.ID == own.ID {
		return nil
	}
	recent, err := p.TFE.RecentRuns(ctx, p.workspace.ID, "")
	if err != nil {
		return err
	}

	at := slices.IndexFunc(recent, func(run *tfe.Run) bool { return run.ID == own.ID || repeats(run, own) })
	if at < 0 || recent[at].ID == own.ID {
		return nil
	}
	if err := p.driver().Track(ctx, recent[at], &p.status.Run); err != nil {
		return err
	}
	// The run may have ended since the workspace was read.
	p.workspace, err = p.TFE.ReadWorkspace(ctx, p.workspace.ID)
	return err
}

// repeats reports whether a run does all that the Module's own set out to do, and with the same inputs.
func repeats(run *tfe.Run, own *v1alpha2.RunStatus) bool {
	whole := !run.PlanOnly && !run.RefreshOnly && !run.IsDestroy && len(run.TargetAddrs) == 0
	return whole && len(run.Variables) == 0 && run.ConfigurationVersion != nil && run.ConfigurationVersion.ID == own.ConfigurationVersion
}

// runRevision uploads and runs, unless the last run was for this very revision.
func (p *pass) runRevision(ctx context.Context) error {
	want := revision(p.object.Generation, p.values)
	if p.status.RunRevision == want && p.status.PendingRun == nil && p.status.Run != nil {
		return nil
	}
	if err := p.driver().Withdraw(ctx, p.status.Run); err != nil {
		return err
	}
	if runs.Active(p.status.Run) {
		return runs.Verdict(p.status.Run, runAgain)
	}
	if _, err := generate(p.spec, p.values); err != nil {
		return err
	}
	if err := p.awaitOwner(ctx, p.workspace); err != nil {
		return err
	}
	configuration, err := p.upload(ctx)
	if err != nil {
		return err
	}
	if p.status.RunRevision != want || p.status.PendingRun == nil {
		p.status.RunRevision, p.status.Retries = want, 0
		if err := p.driver().
			Decide(ctx, v1alpha2.RunRequest{Type: v1alpha2.RunApply, ConfigurationVersion: configuration}, "the Module changed"); err != nil {
			return err
		}
	}
	run, err := p.driver().Create(ctx)
	if err != nil {
		return err
	}
	return p.driver().Track(ctx, run, &p.status.Run)
}

// noteModule shows what the source and the version came to, in the last run that succeeded.
func (p *pass) noteModule(ctx context.Context) error {
	run := p.status.Run
	if !p.TFE.IsLoam() || !runs.Succeeded(run) || (p.status.Module != nil && p.status.Module.RunID == run.ID) {
		return nil
	}
	// A Module that was moved from another server keeps the record of a run that this one lacks.
	extras, err := tfeclient.OrNone(p.TFE.RunExtras(ctx, run.ID))
	if err != nil {
		return err
	}
	p.status.Module = &v1alpha2.AppliedModule{RunID: run.ID}
	for _, module := range extras.Modules {
		// The root has one call, and the keys of those beneath it have dots.
		if !strings.Contains(module.Key, ".") {
			p.status.Module.Version, p.status.Module.Commit = module.Version, module.Commit
		}
	}
	return nil
}

func (p *pass) publishOutputs(ctx context.Context) error {
	if p.status.Output == nil && !runs.Succeeded(p.status.Run) {
		return nil
	}
	err := outputs.Publish(ctx, p.Pass, p.workspace, p.object.OutputsName(), "", &p.status.Outputs)
	if err == nil && runs.Succeeded(p.status.Run) {
		p.status.Run.OutputRunID = p.status.Run.ID
		p.status.Output = &v1alpha2.OutputStatus{RunID: p.status.Run.ID}
	}
	// Outputs that cannot be published must not hold back the run that puts them right.
	p.outputsErr = err
	return nil
}

func (p *pass) judgeRun(ctx context.Context) error {
	if err := p.driver().Retry(ctx, p.spec.Retry, &p.status.Run); err != nil {
		return err
	}
	if err := runs.Verdict(p.status.Run, runAgain); err != nil {
		return err
	}
	if last := p.workspace.CurrentRun; last != nil && last.IsDestroy && last.Status == tfe.RunApplied && len(last.TargetAddrs) == 0 {
		return reconcile.Stall(runs.ReasonDestroyed, "Run %s, which this object did not ask for, destroyed the resources. To run again, %s",
			last.ID, runAgain)
	}
	return p.outputsErr
}
