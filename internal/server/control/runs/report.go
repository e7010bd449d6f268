package runs

import (
	"strings"

	"github.com/loam-iac/loam/internal/format/recovery"
	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// Report explains a run that went wrong.
func Report(s *session.Session, id string) (recovery.Report, error) {
	life, err := Open(s, id, model.ReadRuns)
	if err != nil {
		return recovery.Report{}, err
	}
	report, err := life.Report()
	if err == nil {
		report.Blocked, _, err = life.Blockage()
	}
	if err == nil && (life.Run.Status == model.RunPlanQueued || life.Run.Status == model.RunApplyQueued) {
		var agents int
		agents, err = s.Tx.ConnectedInPool(life.Workspace.PoolID())
		report.NoAgents = agents == 0
	}
	if holder := life.Workspace.LockedBy; err == nil && life.Run.Status == model.RunPending && !strings.HasPrefix(holder, "run-") {
		report.LockHolder, err = s.NameOf(holder)
	}
	return report, err
}

// Report is worked out anew each time, as state that arrives late may shorten it.
func (life Lifecycle) Report() (recovery.Report, error) {
	report := recovery.Report{Reason: life.Run.Error}
	if !life.Run.Status.Final() || life.Run.Status == model.RunApplied {
		return report, nil
	}
	apply, err := store.Jobs.Get(life.Tx, life.Run.ApplyID)
	if err != nil {
		return report, err
	}
	report.AgentLost = apply.Expired(life.Now)
	versions, err := life.Tx.StateVersionsOfRun(life.Run.ID)
	if err != nil {
		return report, err
	}
	for _, version := range versions {
		if version.Status == model.StateDiscarded && version.BlobID != "" {
			report.RecoveryStateIDs = append(report.RecoveryStateIDs, version.ID)
		}
	}
	creations, err := life.Tx.CreationsOf(life.Run.ID)
	if err != nil || len(creations) == 0 && !report.AgentLost {
		return report, err
	}
	file, err := StateFile(trusted.Of(life.Session), life.Run.HeadStateID)
	if err != nil {
		return report, err
	}
	savedByRun := life.Run.HeadStateID != life.Run.BaseStateID
	report.Unsaved = recovery.Unsaved(creations, file, savedByRun)
	if report.AgentLost {
		report.Unheard = recovery.Unheard(life.planIfReadable(), creations, file, savedByRun)
	}
	// The import blocks go into the module that the users wrote.
	prefix := life.Workspace.Kind().AddressPrefix
	for _, creation := range report.Unsaved {
		creation.Address = strings.TrimPrefix(creation.Address, prefix)
	}
	for i, address := range report.Unheard {
		report.Unheard[i] = strings.TrimPrefix(address, prefix)
	}
	return report, nil
}

// planIfReadable is empty for a plan that was pruned, or is too large or malformed. None of that may keep a run from ending.
func (life Lifecycle) planIfReadable() *tffile.Plan {
	if blob, err := store.Blobs.Get(life.Tx, life.Run.PlanJSONBlobID); err == nil && blob.Size <= maxReadPlan {
		if plan, err := tffile.ReadPlan(life.Tx.Open(blob)); err == nil {
			return plan
		}
	}
	return &tffile.Plan{}
}
