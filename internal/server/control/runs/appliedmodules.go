package runs

import (
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// A module's source may name a branch or a range of versions, so each fetch can bring other code. A workspace
// keeps the saved plan of the last run that succeeded or began to apply, which holds that run's modules, for the runs that
// must see the same.

// settleModules ends a run's need for its saved plan, or keeps that in place of the one that the workspace had.
func (life Lifecycle) settleModules(status model.RunStatus) error {
	succeeded := life.Run.Succeeded(status)
	leftItsMark := succeeded || life.Run.HasReached(model.RunApplying)
	if !leftItsMark || !life.Workspace.Kind().OwnRuns {
		return dropSavedPlan(life.Session, life.Run)
	}
	if life.Workspace.ModulesRunID != "" {
		earlier, err := store.Runs.Get(life.Tx, life.Workspace.ModulesRunID)
		if err != nil {
			return err
		}
		if err := dropSavedPlan(life.Session, earlier); err != nil {
			return err
		}
	}
	life.Workspace.ModulesRunID = life.Run.ID
	destroyedAll := succeeded && life.Run.IsDestroy && len(life.Run.TargetAddrs) == 0
	if len(life.Run.Modules) == 0 || destroyedAll {
		life.Workspace.ModulesRunID = ""
		if err := dropSavedPlan(life.Session, life.Run); err != nil {
			return err
		}
	}
	return store.Workspaces.Update(life.Tx, life.Workspace)
}

func dropSavedPlan(s *session.Session, run *model.Run) error {
	if run.PlanBlobID == "" {
		return nil
	}
	if err := store.Blobs.Delete(s.Tx, run.PlanBlobID); err != nil {
		return err
	}
	run.PlanBlobID = ""
	return store.Runs.Update(s.Tx, run)
}

// defaultConfiguration returns the configuration of a run that names none. Where modules are pinned, a destroy takes the one
// that was applied, and not a later one that was only planned.
func defaultConfiguration(s *session.Session, w *model.Workspace, run *model.Run) (string, error) {
	if !run.IsDestroy || w.ModulesRunID == "" {
		return w.CurrentConfigurationID, nil
	}
	earlier, err := store.Runs.Get(s.Tx, w.ModulesRunID)
	if err != nil {
		return "", err
	}
	applied, err := store.Configurations.Get(s.Tx, earlier.ConfigurationID)
	if err != nil || applied.ModulePin == "" || applied.Status != model.ConfigurationUploaded {
		return w.CurrentConfigurationID, err
	}
	return applied.ID, nil
}

// ModulesToReuse returns the run whose modules this one must plan with, or nil if it fetches its own.
func (life Lifecycle) ModulesToReuse() (*model.Run, error) {
	if life.Workspace.ModulesRunID == "" {
		return nil, nil
	}
	earlier, err := store.Runs.Get(life.Tx, life.Workspace.ModulesRunID)
	if err != nil {
		return nil, err
	}
	if life.Run.Source == model.SourceAssessment || (life.Run.IsDestroy && life.Run.ConfigurationID == earlier.ConfigurationID) {
		return earlier, nil
	}
	applied, err := store.Configurations.Get(life.Tx, earlier.ConfigurationID)
	if err != nil {
		return nil, err
	}
	wanted, err := life.Configuration()
	if err != nil || wanted.ModulePin == "" || wanted.ModulePin != applied.ModulePin {
		return nil, err
	}
	return earlier, nil
}
