package runs

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// RollBackState makes an earlier state current again, as a new version. The caller holds the workspace's lock.
func RollBackState(s *session.Session, workspaceID, versionID string) (*model.StateVersion, error) {
	w, err := s.Workspace(workspaceID, model.WriteState|model.ReadState)
	if err != nil {
		return nil, err
	}
	earlier, err := store.StateVersions.Get(s.Tx, versionID)
	if err != nil || earlier.WorkspaceID != w.ID {
		return nil, cmp.Or(err, store.StateVersions.NotFound())
	}
	switch {
	case earlier.Status == model.StateRemoved:
		return nil, errRemoved(earlier)
	case earlier.BlobID == "":
		return nil, model.Invalid("rollback-state-version", "state version %s was never uploaded", earlier.ID)
	}
	if err := mayReplaceState(s, w); err != nil {
		return nil, err
	}
	current, err := s.Tx.StateOrNil(w.CurrentStateID)
	if err != nil {
		return nil, err
	}
	// The serial goes on rising, so that a copy made before the rollback is refused. One that the engine encrypted cannot be changed.
	serial := earlier.Serial
	if current != nil && !earlier.Opaque {
		serial = max(current.Serial, serial) + 1
	}
	state, err := copyState(s, earlier, serial)
	if err != nil {
		return nil, err
	}
	if err := s.Audit("rollback", earlier.Subject().Named(w.Name)); err != nil {
		return nil, err
	}
	return CreateStateVersion(s, w.ID, StateDraft{Serial: serial, MD5: state.File.MD5, Force: true, State: state})
}

// copyState stores a version's file again, with a serial. If the rollback then fails, the copy is swept as an abandoned upload.
func copyState(s *session.Session, version *model.StateVersion, serial int64) (*ReceivedState, error) {
	content, err := s.Content(version.BlobID)
	if err != nil {
		return nil, err
	}
	return session.Outside(s, fmt.Sprint(version.ID, " with serial ", serial), func(ctx context.Context) (*ReceivedState, error) {
		open := func() io.Reader { return s.Service.Open(ctx, content) }
		if serial == version.Serial {
			return ReceiveState(ctx, s.Service, open())
		}
		changed, err := tffile.WithSerial(open, serial)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", version.ID, err)
		}
		return ReceiveState(ctx, s.Service, changed)
	})
}
