package control

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/stack/config"
	"github.com/loam-iac/loam/internal/store"
)

func (s *Session) configuration(id string, need model.Permissions) (*model.ConfigurationVersion, *model.Workspace, error) {
	return inWorkspace(s, store.Configurations, id, need, func(v *model.ConfigurationVersion) string { return v.WorkspaceID })
}

// Configuration returns a configuration version.
func (s *Session) Configuration(id string) (*model.ConfigurationVersion, error) {
	version, _, err := s.configuration(id, model.ReadRuns)
	return version, err
}

// Configurations lists a workspace's configuration versions, newest first.
func (s *Session) Configurations(workspaceID string, page model.Page) (model.List[model.ConfigurationVersion], error) {
	if _, err := s.workspace(workspaceID, model.ReadRuns); err != nil {
		return model.List[model.ConfigurationVersion]{}, err
	}
	return s.tx.ListConfigurations(workspaceID, page)
}

// RunsOfConfiguration returns the ids of the runs, oldest first, of a configuration version that the caller has read.
func (s *Session) RunsOfConfiguration(v *model.ConfigurationVersion) ([]string, error) {
	return s.tx.RunIDsOfConfiguration(v.WorkspaceID, v.ID)
}

// ConfigurationArchive returns what was uploaded.
func (s *Session) ConfigurationArchive(id string) (*Content, error) {
	version, err := s.Configuration(id)
	if err != nil {
		return nil, err
	}
	return s.content(version.BlobID)
}

// Readme returns the README in the working directory of a workspace that the caller has read, or the empty string.
func (s *Session) Readme(w *model.Workspace) (string, error) {
	content, err := s.ConfigurationArchive(w.CurrentConfigurationID)
	if errors.Is(err, model.ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return config.ReadmeOf(s.tx.Open(content.blob), w.Directory())
}

// ArchiveConfiguration removes the files of a configuration version that nothing will run again.
func (s *Session) ArchiveConfiguration(id string) error {
	version, w, err := s.configuration(id, model.ApplyRuns)
	if err != nil {
		return err
	}
	runs, err := s.tx.UnfinishedRuns(w.ID)
	applied, appliedErr := s.tx.LastAppliedRun(w.ID)
	switch {
	case err != nil || appliedErr != nil:
		return cmp.Or(err, appliedErr)
	case version.Status != model.ConfigurationUploaded:
		return model.Conflict("configuration version %s is %s, not uploaded", id, version.Status)
	case id == w.CurrentConfigurationID || slices.ContainsFunc(append(runs, applied), func(r *model.Run) bool { return r != nil && r.ConfigurationID == id }):
		return model.Conflict("configuration version %s is the current one, the last applied, or in use by a run", id)
	}
	s.did("archive", "configuration_version", id, w.Name)
	if err := store.Blobs.Delete(s.tx, version.BlobID); err != nil {
		return err
	}
	version.Status, version.BlobID = model.ConfigurationArchived, ""
	return store.Configurations.Update(s.tx, version)
}

// CreateConfiguration makes a configuration version, and the link to which its archive is uploaded.
func (s *Session) CreateConfiguration(workspaceID string, edit Edit[model.ConfigurationSettings]) (*model.ConfigurationVersion, string, error) {
	w, err := s.workspace(workspaceID, model.PlanRuns)
	if err != nil {
		return nil, "", err
	}
	version := s.newConfiguration(w)
	if err := validated(&version.ConfigurationSettings, edit); err != nil {
		return nil, "", err
	}
	if version.AutoQueueRuns && w.ExecutionMode == model.ExecuteLocal {
		return nil, "", model.Invalid("auto-queue-runs", `workspace %s has execution-mode "local", so the server does not run it`, w.Name)
	}
	return version, s.sign(linkUploadConfiguration, version.ID), store.Configurations.Insert(s.tx, version)
}

func (s *Session) newConfiguration(w *model.Workspace) *model.ConfigurationVersion {
	prefix := "cv"
	if w.IsStack() {
		prefix = "stc"
	}
	return &model.ConfigurationVersion{
		ID: model.NewID(prefix), WorkspaceID: w.ID, ConfigurationSettings: model.ConfigurationSettings{AutoQueueRuns: true},
		Status: model.ConfigurationPending, CreatedBy: s.actorID(), MayApply: s.Can(w.Scope()).Has(model.ApplyRuns), CreatedAt: s.now,
	}
}

// awaitedConfiguration returns the version whose link the caller holds, unless it has its archive.
func (s *Session) awaitedConfiguration() (*model.ConfigurationVersion, *model.Workspace, error) {
	version, w, err := s.configuration(s.caller.link.ID, 0)
	if err == nil && version.WasUploaded() {
		err = alreadyUploaded("configuration version", version.ID)
	}
	return version, w, err
}

func (c *Service) uploadConfiguration(ctx context.Context, caller Caller, body Upload) error {
	outcome := c.receiveArchive(ctx, caller, body, func(s *Session, blob *store.Blob) error {
		version, w, err := s.awaitedConfiguration()
		if err != nil {
			return err
		}
		return s.acceptConfiguration(w, version, blob)
	})
	return c.keepRefusal(ctx, caller, outcome, (*Session).refuseConfiguration)
}

func (s *Session) refuseConfiguration(reason string) error {
	version, w, err := s.awaitedConfiguration()
	if err != nil {
		return err
	}
	version.Status, version.Error = model.ConfigurationErrored, reason
	s.notify(model.Change{Kind: model.ChangedConfiguration, ID: version.ID, Scope: w.Scope()})
	return store.Configurations.Update(s.tx, version)
}

func (s *Session) acceptConfiguration(w *model.Workspace, version *model.ConfigurationVersion, blob *store.Blob) error {
	version.Status, version.Error, version.BlobID = model.ConfigurationUploaded, "", blob.ID
	if err := s.keep(blob, w.ID); err != nil {
		return err
	}
	if err := store.Configurations.Update(s.tx, version); err != nil {
		return err
	}
	s.notify(model.Change{Kind: model.ChangedConfiguration, ID: version.ID, Scope: w.Scope()})
	if w.IsStack() {
		return s.queueStackConfiguration(w, version)
	}
	// What its creator may not apply does not become what a trigger or another's run applies.
	if !version.Speculative && !version.Provisional && version.MayApply {
		w.CurrentConfigurationID = version.ID
	}
	if !version.AutoQueueRuns {
		return store.Workspaces.Update(s.tx, w)
	}
	run := newRun(w, model.SourceConfiguration, version.CreatedBy)
	run.AutoApply, run.Message = w.AutoApply && version.MayApply, "Started by a new configuration version"
	if version.Commit != nil {
		run.Message = version.Commit.Message
	}
	return s.startRun(w, version, run)
}

// adoptUndeclined makes a provisional configuration current when its run ends with nobody asked: because it
// changes nothing, or because it failed in a workspace that has no other to try again with.
func (f flow) adoptUndeclined(status model.RunStatus) error {
	unasked := status == model.RunPlannedAndFinished || (status == model.RunErrored && f.workspace.CurrentConfigurationID == "")
	if !unasked || !f.run.PlansUnderLock() {
		return nil
	}
	version, err := store.Configurations.Get(f.tx, f.run.ConfigurationID)
	if err != nil || !version.Provisional || !version.MayApply {
		return err
	}
	f.workspace.CurrentConfigurationID = version.ID
	return store.Workspaces.Update(f.tx, f.workspace)
}
