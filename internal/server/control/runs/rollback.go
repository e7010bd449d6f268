package runs

import (
	"cmp"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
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
	if earlier.BlobID == "" {
		return nil, model.Invalid("rollback-state-version", "state version %s was never uploaded", earlier.ID)
	}
	raw, err := s.Tx.ReadBlob(earlier.BlobID, 0, earlier.Size)
	if err != nil {
		return nil, err
	}
	current, err := StateOrNil(trusted.Of(s), w.CurrentStateID)
	if err != nil {
		return nil, err
	}
	// The serial goes on rising, so that a copy made before the rollback is refused. One that the engine encrypted cannot be changed.
	serial := earlier.Serial
	if current != nil && !earlier.Opaque {
		serial = max(current.Serial, serial) + 1
		if raw, err = tffile.WithSerial(raw, serial); err != nil {
			return nil, err
		}
	}
	if err := s.Audit("rollback", earlier.Subject().Named(w.Name)); err != nil {
		return nil, err
	}
	return CreateStateVersion(s, w.ID, StateDraft{Serial: serial, MD5: tffile.Checksum(raw), Force: true, State: raw})
}
