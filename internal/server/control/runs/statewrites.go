package runs

import (
	"context"
	"strings"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// StateDraft is a state version as a client announces it. Without State it waits for an upload.
type StateDraft struct {
	Serial    int64  `json:"serial"`
	MD5       string `json:"md5"`
	Lineage   string `json:"lineage"`
	Force     bool   `json:"force"`
	State     []byte `json:"state"`
	JSONState []byte `json:"json-state"`
}

// MayWriteState lets a route refuse a caller before it reads a large body.
func MayWriteState(s *session.Session, workspaceID string) error {
	_, err := s.Workspace(workspaceID, model.WriteState)
	return err
}

// CreateStateVersion takes a new state from the holder of the workspace's lock.
func CreateStateVersion(s *session.Session, workspaceID string, draft StateDraft) (*model.StateVersion, error) {
	w, err := s.Workspace(workspaceID, model.WriteState)
	switch {
	case err != nil:
		return nil, err
	case w.LockedBy == "":
		return nil, model.Conflict("lock the workspace before writing its state")
	case w.LockedBy != s.ActorID():
		return nil, lockConflict(w)
	case len(draft.MD5) != 32:
		return nil, model.Invalid("md5", "md5 must be the state's checksum, as 32 hexadecimal digits")
	}
	if err := model.ValidText("lineage", draft.Lineage); err != nil {
		return nil, err
	}
	version := &model.StateVersion{
		ID: model.NewID("sv"), WorkspaceID: w.ID, Sequence: w.NextSequence(), Status: model.StatePending,
		Serial: draft.Serial, Lineage: draft.Lineage, MD5: strings.ToLower(draft.MD5), Force: draft.Force,
		CreatedBy: s.ActorID(), CreatedAt: s.Now,
	}
	if draft.JSONState != nil {
		if version.JSONBlobID, err = s.PutBlob(w.ID, draft.JSONState); err != nil {
			return nil, err
		}
	}
	if err := session.Insert(s, store.StateVersions, version); err != nil {
		return nil, err
	}
	if draft.State != nil {
		file, err := model.ParseState(draft.State)
		if err != nil {
			return nil, err
		}
		return version, completeState(s, w, version, file, draft.State)
	}
	if err := checkAnnouncement(s, w, *version); err != nil {
		return nil, err
	}
	return version, store.Workspaces.Update(s.Tx, w)
}

// checkAnnouncement refuses a state before its upload, whose errors clients do not show.
func checkAnnouncement(s *session.Session, w *model.Workspace, version model.StateVersion) error {
	current, err := StateOrNil(trusted.Of(s), w.CurrentStateID)
	if err != nil || current == nil {
		return err
	}
	if version.Lineage == "" {
		version.Lineage = current.Lineage
	}
	return version.MayFollow(current)
}

// ReadState reads and parses an uploaded state file.
func ReadState(body session.Upload) (*tffile.State, []byte, error) {
	raw, err := body.ReadAll("state", session.MaxState)
	if err != nil {
		return nil, nil, err
	}
	file, err := model.ParseState(raw)
	return file, raw, err
}

// UploadState takes the file of the state version that the caller's link is for.
func UploadState(ctx context.Context, c trusted.Service, caller session.Caller, body session.Upload) error {
	file, raw, err := ReadState(body)
	if err != nil {
		return err
	}
	var version *model.StateVersion
	err = c.Update(ctx, caller, func(s *session.Session) error {
		var w *model.Workspace
		if version, w, err = loadStateVersion(s, caller.Link().ID, 0); err != nil {
			return err
		}
		return completeState(s, w, version, file, raw)
	})
	if err == nil && version.Status == model.StateDiscarded {
		return model.Conflict("the workspace was unlocked before the upload; the state is kept as %s, and is not current", version.ID)
	}
	return err
}

// completeState gives an announced state version its content.
func completeState(s *session.Session, w *model.Workspace, version *model.StateVersion, file *tffile.State, raw []byte) error {
	switch {
	case file.MD5 != version.MD5:
		return model.Invalid("md5", "the state's checksum is %s, not the announced %s", file.MD5, version.MD5)
	case version.BlobID != "":
		return nil // The client repeats an upload whose answer it lost.
	case file.Serial != version.Serial:
		return model.Invalid("serial", "the state's serial is %d, not the announced %d", file.Serial, version.Serial)
	case version.Lineage != "" && file.Lineage != version.Lineage:
		return model.Invalid("lineage", "the state's lineage is %.60q, not the announced %.60q", file.Lineage, version.Lineage)
	}
	version.Describe(file)
	if version.Status == model.StateDiscarded {
		return StoreState(trusted.Of(s), w, version, file, raw)
	}
	current, err := StateOrNil(trusted.Of(s), w.CurrentStateID)
	if err != nil {
		return err
	}
	if err := version.MayFollow(current); err != nil {
		return err
	}
	version.Status = model.StateFinalized
	if err := StoreState(trusted.Of(s), w, version, file, raw); err != nil {
		return err
	}
	return MakeCurrent(trusted.Of(s), w, version)
}

// StoreState saves a state version's file and outputs. It does not make it current.
func StoreState(s trusted.Session, w *model.Workspace, version *model.StateVersion, file *tffile.State, raw []byte) (err error) {
	if version.BlobID, err = s.PutBlob(version.WorkspaceID, raw); err != nil {
		return err
	}
	if err := storeOutputs(s.Session, version, file, w.CurrentStateID); err != nil {
		return err
	}
	return store.StateVersions.Update(s.Tx, version)
}

// MakeCurrent makes a version its workspace's state.
func MakeCurrent(s trusted.Session, w *model.Workspace, version *model.StateVersion) error {
	w.CurrentStateID, w.ResourceCount = version.ID, version.ResourceCount
	if err := store.Workspaces.Update(s.Tx, w); err != nil {
		return err
	}
	s.Notify(model.Change{Kind: model.ChangedState, ID: version.ID, Scope: w.Scope()})
	if err := s.StateChanged(w); err != nil {
		return err
	}
	return discardStalePlans(s.Session, w)
}

// AttachStateJSON gives a state version its JSON form.
func AttachStateJSON(s trusted.Session, id string, blob *store.Blob) error {
	version, err := store.StateVersions.Get(s.Tx, id)
	if err != nil || version.JSONBlobID != "" {
		return err
	}
	version.JSONBlobID = blob.ID
	if err := s.Keep(blob, version.WorkspaceID); err != nil {
		return err
	}
	return store.StateVersions.Update(s.Tx, version)
}
