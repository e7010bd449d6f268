package control

import (
	"fmt"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// maxTriggers is the most source workspaces that start runs in one workspace.
const maxTriggers = 20

func (s *Session) runTrigger(id string, need model.Permissions) (*model.RunTrigger, *model.Workspace, error) {
	return inWorkspace(s, store.RunTriggers, id, need, func(t *model.RunTrigger) string { return t.WorkspaceID })
}

// RunTrigger returns a run trigger.
func (s *Session) RunTrigger(id string) (*model.RunTrigger, error) {
	trigger, _, err := s.runTrigger(id, model.ReadRuns)
	return trigger, err
}

// RunTriggers lists the triggers that start a workspace's runs or, if outbound, that its applies fire.
func (s *Session) RunTriggers(workspaceID string, outbound bool) ([]*model.RunTrigger, error) {
	if _, err := s.workspace(workspaceID, model.ReadRuns); err != nil {
		return nil, err
	}
	if outbound {
		return s.tx.TriggersFrom(workspaceID)
	}
	return s.tx.TriggersInto(workspaceID)
}

// DescribeRunTrigger returns the names of the two workspaces of a trigger that the caller has read.
func (s *Session) DescribeRunTrigger(t *model.RunTrigger) (workspace, source string, err error) {
	w, err := store.Workspaces.Get(s.tx, t.WorkspaceID)
	if err != nil {
		return "", "", err
	}
	from, err := store.Workspaces.Get(s.tx, t.SourceID)
	if err != nil {
		return "", "", err
	}
	return w.Name, from.Name, nil
}

// CreateRunTrigger makes each apply in the source start a run in the workspace.
func (s *Session) CreateRunTrigger(workspaceID, sourceID string) (*model.RunTrigger, error) {
	w, err := s.workspace(workspaceID, model.AdministerWorkspace)
	if err != nil {
		return nil, err
	}
	if _, err := s.workspacesOf(w.Organization, []string{sourceID}, model.ReadRuns); err != nil {
		return nil, err
	}
	existing, err := s.tx.TriggersInto(w.ID)
	if err != nil {
		return nil, err
	}
	if len(existing) >= maxTriggers {
		return nil, model.Invalid("sourceable", "a workspace has at most %d run triggers", maxTriggers)
	}
	if err := s.refuseTriggerCycle(w.ID, sourceID); err != nil {
		return nil, err
	}
	trigger := &model.RunTrigger{ID: model.NewID("rt"), WorkspaceID: w.ID, SourceID: sourceID, CreatedAt: s.now}
	if err := store.RunTriggers.Insert(s.tx, trigger); err != nil {
		return nil, err
	}
	return trigger, s.touch(w)
}

func (s *Session) refuseTriggerCycle(workspaceID, sourceID string) error {
	reached := map[string]bool{workspaceID: true}
	for next := []string{workspaceID}; len(next) > 0; next = next[1:] {
		triggers, err := s.tx.TriggersFrom(next[0])
		if err != nil {
			return err
		}
		for _, trigger := range triggers {
			if !reached[trigger.WorkspaceID] {
				reached[trigger.WorkspaceID], next = true, append(next, trigger.WorkspaceID)
			}
		}
	}
	if reached[sourceID] {
		return model.Invalid("sourceable", "this run trigger would make a cycle, in which runs start each other for ever")
	}
	return nil
}

// DeleteRunTrigger removes a run trigger.
func (s *Session) DeleteRunTrigger(id string) error {
	_, w, err := s.runTrigger(id, model.AdministerWorkspace)
	if err != nil {
		return err
	}
	if err := store.RunTriggers.Delete(s.tx, id); err != nil {
		return err
	}
	return s.touch(w)
}

// fireTriggers starts a run in each workspace that follows this one and has something to run.
func (f flow) fireTriggers() error {
	triggers, err := f.tx.TriggersFrom(f.workspace.ID)
	if err != nil {
		return err
	}
	for _, trigger := range triggers {
		w, err := store.Workspaces.Get(f.tx, trigger.WorkspaceID)
		if err != nil {
			return err
		}
		if w.CurrentConfigurationID == "" || w.ExecutionMode == model.ExecuteLocal {
			continue
		}
		configuration, err := store.Configurations.Get(f.tx, w.CurrentConfigurationID)
		if err != nil {
			return err
		}
		run := newRun(w, model.SourceRunTrigger, "")
		run.AutoApply, run.Message = w.AutoApplyRunTrigger, fmt.Sprintf("Triggered by %s in workspace %s", f.run.ID, f.workspace.Name)
		if err := f.startRun(w, configuration, run); err != nil {
			return err
		}
	}
	return nil
}
