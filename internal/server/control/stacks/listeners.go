package stacks

import (
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// QueueConfiguration listens for uploads, and hands a Stack's to the driver.
func QueueConfiguration(s *session.Session, upload session.ConfigurationUpload) error {
	if !upload.Workspace.IsStack() {
		return nil
	}
	c, err := store.StackConfigurations.Get(s.Tx, upload.Version.ID)
	if err != nil {
		return err
	}
	return handToDriver(s, upload.Workspace, &Configuration{c, upload.Version}, true)
}

// WakeForRun listens for changes to runs, and tells a Stack of those of its components that it waits for.
func WakeForRun(s *session.Session, change session.RunChange) error {
	w, run := change.Workspace, change.Run
	switch {
	case !w.IsComponent():
	case run.Status.Final() || run.Confirmable():
		s.Notify(model.Change{Kind: model.ChangedStackWork, ID: w.StackID})
		return s.Tx.WakeOwnerOf(run.ID)
	case run.Status == model.RunPostPlanAwaitingDecision:
		scope := model.Scope{Organization: w.Organization, ProjectID: w.ProjectID, WorkspaceID: w.StackID}
		s.Notify(model.Change{Kind: model.ChangedStack, ID: w.StackID, Scope: scope})
	}
	return nil
}
