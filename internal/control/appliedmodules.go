package control

import (
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// A module's source may name a branch or a range of versions, so each fetch can bring other code. A workspace
// keeps the saved plan of its last successful run, which holds that run's modules, for the runs that must see the same.

// settleModules ends a run's need for its saved plan, or keeps that in place of the one that the workspace had.
func (f flow) settleModules(status model.RunStatus) error {
	succeeded := status == model.RunApplied || (status == model.RunPlannedAndFinished && f.run.PlansUnderLock())
	if !succeeded || f.workspace.StackID != "" {
		return f.dropSavedPlan(f.run)
	}
	if f.workspace.ModulesRunID != "" {
		earlier, err := store.Runs.Get(f.tx, f.workspace.ModulesRunID)
		if err != nil {
			return err
		}
		if err := f.dropSavedPlan(earlier); err != nil {
			return err
		}
	}
	f.workspace.ModulesRunID = f.run.ID
	destroyedAll := f.run.IsDestroy && len(f.run.TargetAddrs) == 0
	if len(f.run.Modules) == 0 || destroyedAll {
		f.workspace.ModulesRunID = ""
		if err := f.dropSavedPlan(f.run); err != nil {
			return err
		}
	}
	return store.Workspaces.Update(f.tx, f.workspace)
}

func (s *Session) dropSavedPlan(run *model.Run) error {
	if run.PlanBlobID == "" {
		return nil
	}
	if err := store.Blobs.Delete(s.tx, run.PlanBlobID); err != nil {
		return err
	}
	run.PlanBlobID = ""
	return store.Runs.Update(s.tx, run)
}

// modulesToReuse returns the run whose modules this one must plan with, or nil if it fetches its own.
func (f flow) modulesToReuse() (*model.Run, error) {
	if f.workspace.ModulesRunID == "" {
		return nil, nil
	}
	earlier, err := store.Runs.Get(f.tx, f.workspace.ModulesRunID)
	if err != nil {
		return nil, err
	}
	if f.run.Source == model.SourceAssessment || (f.run.IsDestroy && f.run.ConfigurationID == earlier.ConfigurationID) {
		return earlier, nil
	}
	applied, err := store.Configurations.Get(f.tx, earlier.ConfigurationID)
	if err != nil {
		return nil, err
	}
	wanted, err := store.Configurations.Get(f.tx, f.run.ConfigurationID)
	if err != nil || wanted.ModulePin == "" || wanted.ModulePin != applied.ModulePin {
		return nil, err
	}
	return earlier, nil
}

// JobModules returns the saved plan whose modules the caller's plan must reuse, or nil if there is none.
func (s *Session) JobModules() (*Content, error) {
	f, _, err := s.heldJob()
	if err != nil {
		return nil, err
	}
	earlier, err := f.modulesToReuse()
	if err != nil || earlier == nil {
		return nil, err
	}
	return s.content(earlier.PlanBlobID)
}
