package control

import (
	"slices"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// This file takes what only an agent can know of a state: what an encrypted one holds, and
// which outputs are sensitive by loam's doing.

func errUnreadable(version *model.StateVersion) error {
	return model.Conflict("the engine encrypted state version %s, so the server cannot read it; "+
		"its outputs and resources are known once a run that can apply has planned against it", version.ID)
}

// planMayDescribeState keeps someone who may only plan from saying what the outputs are.
func (f flow) planMayDescribeState() (bool, error) {
	base, err := f.stateOrNil(f.run.BaseStateID)
	if err != nil || base == nil || !base.Unreadable() || f.run.PlanOnly {
		return false, err
	}
	configuration, err := store.Configurations.Get(f.tx, f.run.ConfigurationID)
	if err != nil {
		return false, err
	}
	return configuration.MayApply, nil
}

// describeState completes the state with which a job ended.
func (f flow) describeState(job *model.Job, result model.JobResult) error {
	head, err := f.stateOrNil(f.run.HeadStateID)
	if err != nil || head == nil {
		return err
	}
	if job.Phase == model.PhasePlan {
		if may, err := f.planMayDescribeState(); err != nil || !may {
			return err
		}
	}
	if head.Unreadable() && result.StateSummary != nil {
		if err := f.keepSummary(head, result.StateSummary); err != nil {
			return err
		}
	}
	return f.markUndeclared(head, result.UndeclaredOutputs)
}

func (f flow) keepSummary(version *model.StateVersion, summary []byte) error {
	file, err := model.ParseState(summary)
	// Another serial is that of a state which came too late, or which the server refused.
	if err != nil || file.Serial != version.Serial || file.Lineage != version.Lineage {
		return err
	}
	if version.SummaryBlobID, err = f.putBlob(version.WorkspaceID, summary); err != nil {
		return err
	}
	version.ResourceCount = file.ResourceCount()
	if err := f.storeOutputs(version, file); err != nil {
		return err
	}
	if err := store.StateVersions.Update(f.tx, version); err != nil || f.workspace.CurrentStateID != version.ID {
		return err
	}
	f.workspace.ResourceCount = version.ResourceCount
	f.notify(model.Change{Kind: model.ChangedState, ID: version.ID, Scope: f.workspace.Scope()})
	return store.Workspaces.Update(f.tx, f.workspace)
}

func (s *Session) storeOutputs(version *model.StateVersion, file *tffile.State) error {
	for _, output := range model.OutputsOf(file, version.ID) {
		if err := store.Outputs.Insert(s.tx, output); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) markUndeclared(version *model.StateVersion, names []string) error {
	if len(names) == 0 {
		return nil
	}
	outputs, err := s.tx.OutputsOf(version.ID)
	if err != nil {
		return err
	}
	for _, output := range outputs {
		if !output.Sensitive || !slices.Contains(names, output.Name) {
			continue
		}
		output.Undeclared = true
		if err := store.Outputs.Update(s.tx, output); err != nil {
			return err
		}
	}
	return nil
}

// inheritUndeclared serves a state that a person wrote, as by moving a resource, which evaluates no output anew.
func (s *Session) inheritUndeclared(version *model.StateVersion, previousID string) error {
	outputs, err := s.tx.OutputsOf(previousID)
	if err != nil {
		return err
	}
	var names []string
	for _, output := range outputs {
		if output.Undeclared {
			names = append(names, output.Name)
		}
	}
	return s.markUndeclared(version, names)
}
