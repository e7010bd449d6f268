package control

import (
	"strings"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/stack/synth"
	"github.com/loam-iac/loam/internal/store"
)

// RunReport explains a run that went wrong.
func (s *Session) RunReport(id string) (model.RunReport, error) {
	f, err := s.runFlow(id, model.ReadRuns)
	if err != nil {
		return model.RunReport{}, err
	}
	report, err := f.report()
	if err == nil {
		report.Blocked, _, err = f.blockage()
	}
	if err == nil && (f.run.Status == model.RunPlanQueued || f.run.Status == model.RunApplyQueued) {
		var agents int
		agents, err = s.tx.ConnectedInPool(f.workspace.PoolID())
		report.NoAgents = agents == 0
	}
	if holder := f.workspace.LockedBy; err == nil && f.run.Status == model.RunPending && !strings.HasPrefix(holder, "run-") {
		report.LockHolder, err = s.NameOf(holder)
	}
	return report, err
}

// report is worked out anew each time, as state that arrives late may shorten it.
func (f flow) report() (model.RunReport, error) {
	report := model.RunReport{Reason: f.run.Error}
	if !f.run.Status.Final() || f.run.Status == model.RunApplied {
		return report, nil
	}
	apply, err := store.Jobs.Get(f.tx, f.run.ApplyID)
	if err != nil {
		return report, err
	}
	report.AgentLost = apply.Expired(f.now)
	versions, err := f.tx.StateVersionsOfRun(f.run.ID)
	if err != nil {
		return report, err
	}
	for _, version := range versions {
		if version.Status == model.StateDiscarded && version.BlobID != "" {
			report.RecoveryStateIDs = append(report.RecoveryStateIDs, version.ID)
		}
	}
	creations, err := f.tx.CreationsOf(f.run.ID)
	if err != nil || len(creations) == 0 && !report.AgentLost {
		return report, err
	}
	file, err := f.stateFile(f.run.HeadStateID)
	if err != nil {
		return report, err
	}
	savedByRun := f.run.HeadStateID != f.run.BaseStateID
	report.Unsaved = model.Unsaved(creations, file, savedByRun)
	if report.AgentLost {
		report.Unheard = model.Unheard(f.planIfReadable(), creations, file, savedByRun)
	}
	if f.workspace.StackID != "" {
		// The import blocks go into the component's module.
		for _, creation := range report.Unsaved {
			creation.Address = strings.TrimPrefix(creation.Address, synth.ModulePrefix)
		}
		for i, address := range report.Unheard {
			report.Unheard[i] = strings.TrimPrefix(address, synth.ModulePrefix)
		}
	}
	return report, nil
}

// planIfReadable is empty for a plan that was pruned, or is too large or malformed. None of that may keep a run from ending.
func (f flow) planIfReadable() *tffile.Plan {
	if blob, err := store.Blobs.Get(f.tx, f.run.PlanJSONBlobID); err == nil && blob.Size <= maxReadPlan {
		if plan, err := tffile.ReadPlan(f.tx.Open(blob)); err == nil {
			return plan
		}
	}
	return &tffile.Plan{}
}
