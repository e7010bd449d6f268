package runs

import (
	"fmt"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// maxTriggers is the most source workspaces that start runs in one workspace.
const maxTriggers = 20

// RunTrigger returns a run trigger.
func RunTrigger(s *session.Session, id string) (*model.RunTrigger, error) {
	trigger, _, err := session.InWorkspace(s, store.RunTriggers, id, model.ReadRuns)
	return trigger, err
}

// RunTriggers lists the triggers that start a workspace's runs or, if outbound, that its applies fire.
func RunTriggers(s *session.Session, workspaceID string, outbound bool) ([]*model.RunTrigger, error) {
	if _, err := s.Workspace(workspaceID, model.ReadRuns); err != nil {
		return nil, err
	}
	if outbound {
		return s.Tx.TriggersFrom(workspaceID)
	}
	return s.Tx.TriggersInto(workspaceID)
}

// DescribeRunTrigger returns the names of the two workspaces of a trigger that the caller has read.
func DescribeRunTrigger(s *session.Session, t *model.RunTrigger) (workspace, source string, err error) {
	w, err := store.Workspaces.Get(s.Tx, t.WorkspaceID)
	if err != nil {
		return "", "", err
	}
	from, err := store.Workspaces.Get(s.Tx, t.SourceID)
	if err != nil {
		return "", "", err
	}
	return w.Name, from.Name, nil
}

// CreateRunTrigger makes each apply in the source start a run in the workspace.
func CreateRunTrigger(s *session.Session, workspaceID, sourceID string) (*model.RunTrigger, error) {
	w, err := s.Workspace(workspaceID, model.AdministerWorkspace)
	if err != nil {
		return nil, err
	}
	if _, err := s.WorkspacesOf(w.Organization, []string{sourceID}, model.ReadRuns); err != nil {
		return nil, err
	}
	existing, err := s.Tx.TriggersInto(w.ID)
	if err != nil {
		return nil, err
	}
	if len(existing) >= maxTriggers {
		return nil, model.Invalid("sourceable", "a workspace has at most %d run triggers", maxTriggers)
	}
	if err := refuseTriggerCycle(s, w.ID, sourceID); err != nil {
		return nil, err
	}
	trigger := &model.RunTrigger{ID: model.NewID("rt"), WorkspaceID: w.ID, SourceID: sourceID, CreatedAt: s.Now}
	if err := session.Insert(s, store.RunTriggers, trigger, "follows "+s.NamesOf([]string{sourceID})); err != nil {
		return nil, err
	}
	return trigger, s.Touch(w)
}

func refuseTriggerCycle(s *session.Session, workspaceID, sourceID string) error {
	reached := map[string]bool{workspaceID: true}
	for next := []string{workspaceID}; len(next) > 0; next = next[1:] {
		triggers, err := s.Tx.TriggersFrom(next[0])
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
func DeleteRunTrigger(s *session.Session, id string) error {
	trigger, w, err := session.InWorkspace(s, store.RunTriggers, id, model.AdministerWorkspace)
	if err != nil {
		return err
	}
	if err := session.Remove(s, store.RunTriggers, trigger, "followed "+s.NamesOf([]string{trigger.SourceID})); err != nil {
		return err
	}
	return s.Touch(w)
}

// fireTriggers starts a run in each workspace that follows this one and has something to run.
func (life Lifecycle) fireTriggers() error {
	triggers, err := life.Tx.TriggersFrom(life.Workspace.ID)
	if err != nil {
		return err
	}
	for _, trigger := range triggers {
		w, err := store.Workspaces.Get(life.Tx, trigger.WorkspaceID)
		if err != nil {
			return err
		}
		if w.CurrentConfigurationID == "" || w.ExecutionMode == model.ExecuteLocal {
			continue
		}
		configuration, err := store.Configurations.Get(life.Tx, w.CurrentConfigurationID)
		if err != nil {
			return err
		}
		run := New(w, model.SourceRunTrigger, "")
		run.AutoApply, run.Message = w.AutoApplyRunTrigger, fmt.Sprintf("Triggered by %s in workspace %s", life.Run.ID, life.Workspace.Name)
		if err := Start(trusted.Of(life.Session), w, configuration, run); err != nil {
			return err
		}
	}
	return nil
}
