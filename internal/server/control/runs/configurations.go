package runs

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
	"github.com/loam-iac/loam/internal/stack/config"
)

// Configuration returns a configuration version.
func Configuration(s *session.Session, id string) (*model.ConfigurationVersion, error) {
	version, _, err := session.InWorkspace(s, store.Configurations, id, model.ReadRuns)
	return version, err
}

// Configurations lists a workspace's configuration versions, newest first.
func Configurations(s *session.Session, workspaceID string, page model.Page) (model.List[model.ConfigurationVersion], error) {
	if _, err := s.Workspace(workspaceID, model.ReadRuns); err != nil {
		return model.List[model.ConfigurationVersion]{}, err
	}
	return s.Tx.ListConfigurations(workspaceID, page)
}

// RunsOfConfiguration returns the ids of the runs, oldest first, of a configuration version that the caller has read.
func RunsOfConfiguration(s *session.Session, v *model.ConfigurationVersion) ([]string, error) {
	return s.Tx.RunIDsOfConfiguration(v.WorkspaceID, v.ID)
}

// ConfigurationArchive returns what was uploaded.
func ConfigurationArchive(s *session.Session, id string) (*session.Content, error) {
	version, err := Configuration(s, id)
	if err != nil {
		return nil, err
	}
	return s.Content(version.BlobID)
}

// Readme returns the README in the working directory of a workspace that the caller has read, or the empty string.
func Readme(s *session.Session, w *model.Workspace) (string, error) {
	var text string
	version, err := Configuration(s, w.CurrentConfigurationID)
	if err == nil {
		text, err = session.Read(s, version.BlobID, "the README", func(archive io.Reader) (string, error) {
			return config.ReadmeOf(archive, w.Directory())
		})
	}
	// A list of workspaces goes on, to ask for all of its READMEs at once.
	if errors.Is(err, model.ErrNotFound) || errors.Is(err, session.ErrNotYet) {
		return "", nil
	}
	return text, err
}

// ArchiveConfiguration removes the files of a configuration version that nothing will run again.
func ArchiveConfiguration(s *session.Session, id string) error {
	version, w, err := session.InWorkspace(s, store.Configurations, id, model.ApplyRuns)
	if err != nil {
		return err
	}
	runs, err := s.Tx.UnfinishedRuns(w.ID)
	if err != nil {
		return err
	}
	applied, err := s.Tx.LastAppliedRun(w.ID)
	if err != nil {
		return err
	}
	usesIt := func(r *model.Run) bool { return r != nil && r.ConfigurationID == id }
	switch {
	case version.Status != model.ConfigurationUploaded:
		return model.Conflict("configuration version %s is %s, not uploaded", id, version.Status)
	case id == w.CurrentConfigurationID || usesIt(applied) || slices.ContainsFunc(runs, usesIt):
		return model.Conflict("configuration version %s is the current one, the last applied, or in use by a run", id)
	}
	if err := s.Audit("archive", version.Subject().Named(w.Name)); err != nil {
		return err
	}
	return removeFiles(s, version)
}

func removeFiles(s *session.Session, version *model.ConfigurationVersion) error {
	shared, err := s.Tx.SharesFiles(version)
	if err == nil && !shared {
		err = store.Blobs.Delete(s.Tx, version.BlobID)
	}
	if err != nil {
		return err
	}
	version.Status, version.BlobID = model.ConfigurationArchived, ""
	return store.Configurations.Update(s.Tx, version)
}

// CreateConfiguration makes a configuration version, and the link to which its archive is uploaded.
func CreateConfiguration(
	s *session.Session, workspaceID string, edit session.Edit[model.ConfigurationSettings],
) (*model.ConfigurationVersion, string, error) {
	w, err := s.Workspace(workspaceID, model.PlanRuns)
	if err != nil {
		return nil, "", err
	}
	version := NewConfiguration(trusted.Of(s), w)
	if err := session.Validated(&version.ConfigurationSettings, edit); err != nil {
		return nil, "", err
	}
	if version.AutoQueueRuns && w.ExecutionMode == model.ExecuteLocal {
		return nil, "", model.Invalid("auto-queue-runs", `workspace %s has execution-mode "local", so the server does not run it`, w.Name)
	}
	return version, s.Sign(session.LinkUploadConfiguration, version.ID), session.Insert(s, store.Configurations, version)
}

// NewConfiguration returns a version of the caller's that waits for its files.
func NewConfiguration(s trusted.Session, w *model.Workspace) *model.ConfigurationVersion {
	return &model.ConfigurationVersion{
		ID: model.NewID(w.Kind().ConfigurationPrefix), WorkspaceID: w.ID,
		ConfigurationSettings: model.ConfigurationSettings{AutoQueueRuns: true},
		Status:                model.ConfigurationPending, CreatedBy: s.ActorID(),
		MayApply: s.Can(w.Scope()).Has(model.ApplyRuns), CreatedAt: s.Now,
	}
}

// awaitedConfiguration returns the version whose link the caller holds, unless it has its archive.
func awaitedConfiguration(s *session.Session) (*model.ConfigurationVersion, *model.Workspace, error) {
	version, w, err := session.InWorkspace(s, store.Configurations, s.Caller.Link().ID, 0)
	if err == nil && version.WasUploaded() {
		err = session.AlreadyUploaded("configuration version", version.ID)
	}
	return version, w, err
}

// UploadConfiguration takes the files of the configuration version that the caller's link is for.
func UploadConfiguration(ctx context.Context, c trusted.Service, caller session.Caller, body session.Upload) error {
	outcome := c.ReceiveArchive(ctx, caller, store.RootOf(caller.Link().ID), body, func(s *session.Session, upload *store.Upload) error {
		version, w, err := awaitedConfiguration(s)
		if err != nil {
			return err
		}
		return AcceptConfiguration(trusted.Of(s), w, version, upload)
	})
	return c.KeepRefusal(ctx, caller, outcome, refuseConfiguration)
}

func refuseConfiguration(s *session.Session, reason string) error {
	version, w, err := awaitedConfiguration(s)
	if err != nil {
		return err
	}
	version.Status, version.Error = model.ConfigurationErrored, reason
	s.Notify(model.Change{Kind: model.ChangedConfiguration, ID: version.ID, Scope: w.Scope()})
	return store.Configurations.Update(s.Tx, version)
}

// AcceptConfiguration gives a version its files, and starts the run that it asks for.
func AcceptConfiguration(s trusted.Session, w *model.Workspace, version *model.ConfigurationVersion, upload *store.Upload) (err error) {
	version.Status = model.ConfigurationUploaded
	version.Error = ""
	if version.BlobID, err = s.Keep(upload, w.ID); err != nil {
		return err
	}
	if err := store.Configurations.Update(s.Tx, version); err != nil {
		return err
	}
	s.Notify(model.Change{Kind: model.ChangedConfiguration, ID: version.ID, Scope: w.Scope()})
	if err := s.ConfigurationUploaded(w, version); err != nil || !w.Kind().OwnRuns {
		return err
	}
	// What its creator may not apply does not become what a trigger or another's run applies.
	if !version.Speculative && !version.Provisional && version.MayApply {
		w.CurrentConfigurationID = version.ID
	}
	if !version.AutoQueueRuns {
		return store.Workspaces.Update(s.Tx, w)
	}
	run := New(w, model.SourceConfiguration, version.CreatedBy)
	run.AutoApply, run.Message = w.AutoApply && version.MayApply, "Started by a new configuration version"
	if version.Commit != nil {
		run.Message = version.Commit.Message
	}
	return Start(s, w, version, run)
}

// adoptUndeclined makes a provisional configuration current when its run ends with nobody asked: because it
// changes nothing, or because it failed in a workspace that has no other to try again with.
func (life Lifecycle) adoptUndeclined(status model.RunStatus) error {
	unasked := status == model.RunPlannedAndFinished || (status == model.RunErrored && life.Workspace.CurrentConfigurationID == "")
	if !unasked || !life.Run.PlansUnderLock() {
		return nil
	}
	version, err := life.Configuration()
	if err != nil || !version.Provisional || !version.MayApply {
		return err
	}
	life.Workspace.CurrentConfigurationID = version.ID
	return store.Workspaces.Update(life.Tx, life.Workspace)
}
