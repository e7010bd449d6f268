package runs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// maxUnlisted is the largest state that is read as quickly as a listing of it would be.
const maxUnlisted = 64 << 10

// newListing is a listing that has been stored, and that no version has yet. It is nil for a state that needs none.
type newListing struct {
	model.Listing
	upload *store.Upload
}

// scanAndList reads a state file, and stores its listing on the way.
func scanAndList(ctx context.Context, c *session.Service, stream io.Reader) (*tffile.State, *newListing, error) {
	listing := &newListing{upload: c.Store.BeginUpload(ctx, c.Now())}
	lines := json.NewEncoder(listing.upload)
	file, err := model.ScanState(stream, func(resource *tffile.Resource) error {
		if listing.Total%model.ListingStride == 0 {
			listing.Marks = append(listing.Marks, listing.upload.Size())
		}
		listing.Total++
		return lines.Encode(resource)
	})
	if err != nil || file.Size <= maxUnlisted || file.Opaque() {
		listing.abandon()
		return file, nil, err
	}
	return file, listing, listing.upload.Finish()
}

func (l *newListing) abandon() {
	if l != nil {
		l.upload.Abandon()
	}
}

// giveTo changes a current version, which its caller then saves.
func (l *newListing) giveTo(s *session.Session, version *model.StateVersion) (err error) {
	if l != nil {
		version.Listing = &l.Listing
		version.Listing.BlobID, err = s.Keep(l.upload, version.WorkspaceID)
	}
	return err
}

// dropListing is for a state that is about to be replaced.
func dropListing(s *session.Session, stateID string) error {
	version, err := s.Tx.StateOrNil(stateID)
	if err != nil || version == nil || version.Listing == nil {
		return err
	}
	if err := store.Blobs.Delete(s.Tx, version.Listing.BlobID); err != nil {
		return err
	}
	version.Listing = nil
	return store.StateVersions.Update(s.Tx, version)
}

// ListStates gives a listing to each current state that was stored without one.
func ListStates(ctx context.Context, c trusted.Service) error {
	var ids []string
	err := c.Store.View(ctx, func(tx *store.Tx) (err error) {
		ids, err = tx.UnlistedStates(maxUnlisted)
		return err
	})
	for i := 0; i < len(ids) && ctx.Err() == nil; i++ {
		if failure := listState(ctx, c.Service, ids[i]); failure != nil && !errors.Is(failure, model.ErrNotFound) {
			err = fmt.Errorf("listing the resources of %s: %w", ids[i], failure)
		}
	}
	return err
}

func listState(ctx context.Context, c *session.Service, id string) error {
	var listing *newListing
	defer func() { listing.abandon() }()
	return c.UpdateUnder(ctx, session.TheServer, store.RootOf(id), func(s *session.Session) error {
		version, w, err := session.InWorkspace(s, store.StateVersions, id, 0)
		if err != nil || w.CurrentStateID != id || version.Listing != nil {
			return err
		}
		listing, err = session.Read(s, version.BlobID, "the listing", func(state io.Reader) (*newListing, error) {
			_, listing, err = scanAndList(ctx, c, state)
			return listing, err
		})
		if err != nil {
			return err
		}
		if err := listing.giveTo(s, version); err != nil {
			return err
		}
		return store.StateVersions.Update(s.Tx, version)
	})
}
