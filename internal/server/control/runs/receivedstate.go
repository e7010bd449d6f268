package runs

import (
	"context"
	"io"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// ReceivedState is a state file that has been stored and read, and that no version has yet. Its receiver calls Abandon in the end.
type ReceivedState struct {
	// File has no resources.
	File    *tffile.State
	upload  *store.Upload
	listing *newListing
}

// ReceiveState stores a state file, and reads it on the way. It holds neither a lock nor the file.
func ReceiveState(ctx context.Context, c *session.Service, stream io.Reader) (state *ReceivedState, err error) {
	state = &ReceivedState{upload: c.Store.BeginUpload(ctx, c.Now())}
	state.File, state.listing, err = scanAndList(ctx, c, io.TeeReader(stream, state.upload))
	if err == nil {
		err = state.upload.Finish()
	}
	if err != nil {
		state.Abandon()
		return nil, err
	}
	return state, nil
}

// ReceiveStateBody is ReceiveState for the body of a request.
func ReceiveStateBody(ctx context.Context, c *session.Service, body session.Upload) (*ReceivedState, error) {
	return ReceiveState(ctx, c, body.Within("state", session.MaxState))
}

// Abandon removes what no version has kept. The state may be nil.
func (r *ReceivedState) Abandon() {
	if r != nil {
		r.upload.Abandon()
		r.listing.abandon()
	}
}

// keepAs makes the file a blob of the version's, and gives the version its outputs.
func (r *ReceivedState) keepAs(s *session.Session, blobID *string, version *model.StateVersion, previousID string) (err error) {
	if *blobID, err = s.Keep(r.upload, version.WorkspaceID); err != nil {
		return err
	}
	return storeOutputs(s, version, r.File, previousID)
}
