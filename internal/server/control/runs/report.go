package runs

import (
	"errors"
	"io"
	"strings"

	"github.com/loam-iac/loam/internal/format/recovery"
	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// Report explains a run that went wrong, or that waits.
func Report(s *session.Session, id string) (recovery.Report, error) {
	life, err := Open(s, id, model.ReadRuns)
	if err != nil {
		return recovery.Report{}, err
	}
	report, err := life.Report()
	if err != nil {
		return report, err
	}
	if report.Blocked, _, err = life.Blockage(); err != nil {
		return report, err
	}
	if report.Blocked != "" {
		if report.BlockLifted, err = life.blockLifted(); err != nil {
			return report, err
		}
	}
	err = life.explainWait(&report)
	return report, err
}

// Report is worked out anew each time, as state that arrives late may shorten it.
func (life Lifecycle) Report() (recovery.Report, error) {
	report := recovery.Report{Error: life.Run.Error}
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
			report.RecoveryStateVersions = append(report.RecoveryStateVersions, version.ID)
		}
	}
	creations, err := life.Tx.CreationsOf(life.Run.ID)
	if err != nil || len(creations) == 0 && !report.AgentLost {
		return report, err
	}
	head, err := life.Tx.StateOrNil(life.Run.HeadStateID)
	if err != nil {
		return report, err
	}
	var ids map[string]string
	if head != nil {
		ids = readIfPossible(life, head.ReadableBlobID(), "the ids", remoteIDsIn)
	}
	savedByRun := life.Run.HeadStateID != life.Run.BaseStateID
	if report.AgentLost {
		planned := readIfPossible(life, life.Run.PlanJSONBlobID, "the creations", tffile.PlannedCreations)
		report.Unheard = recovery.Unheard(planned, creations, ids, savedByRun)
	}
	// The import blocks go into the module that the users wrote.
	prefix := life.Workspace.Kind().AddressPrefix
	report.Unsaved = recovery.Listed(recovery.Unsaved(creations, ids, savedByRun), prefix)
	for i, address := range report.Unheard {
		report.Unheard[i] = strings.TrimPrefix(address, prefix)
	}
	return report, nil
}

// readIfPossible is empty for a blob that was pruned, is damaged or is out of reach. None of that may keep a run from ending.
func readIfPossible[T any](life Lifecycle, blobID, what string, read func(io.Reader) (T, error)) T {
	result, err := session.Read(life.Session, blobID, what, read)
	if err != nil && !errors.Is(err, session.ErrNotYet) && !errors.Is(err, model.ErrNotFound) {
		life.Service.Config.Logger.Warn("A run's report is made without its state or its plan", "run", life.Run.ID, "error", err)
	}
	return result
}

func remoteIDsIn(state io.Reader) (map[string]string, error) {
	ids := map[string]string{}
	_, err := tffile.ScanState(state, func(resource *tffile.Resource) error {
		ids[resource.Address] = resource.RemoteID
		return nil
	})
	return ids, err
}
