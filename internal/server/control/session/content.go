package session

import (
	"context"
	"io"

	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// Content is a blob that a caller has been allowed to read.
type Content struct{ Blob *store.Blob }

// Size is the content's length in bytes.
func (c *Content) Size() int64 { return c.Blob.Size }

// Content returns a stored blob, to be read after the transaction.
func (s *Session) Content(blobID string) (*Content, error) {
	blob, err := store.Blobs.Get(s.Tx, blobID)
	return &Content{blob}, err
}

// Open streams content. Call it after the session has ended.
func (c *Service) Open(ctx context.Context, content *Content) io.Reader {
	return c.Store.Download(ctx, content.Blob, 0)
}

// Read is Outside for work that streams one blob. What says what it reads there.
func Read[T any](s *Session, blobID, what string, read func(io.Reader) (T, error)) (result T, err error) {
	content, err := s.Content(blobID)
	if err != nil {
		return result, err
	}
	service := s.Service
	return Outside(s, what+" of "+blobID, func(ctx context.Context) (T, error) { return read(service.Open(ctx, content)) })
}

// Decoding waits for a turn to decode so many bytes whole, which takes several times as much memory. Small work does not wait.
func (c *Service) Decoding(ctx context.Context, size int64) (done func(), err error) {
	if size < 4<<20 {
		return func() {}, nil
	}
	select {
	case c.decoding <- struct{}{}:
		return func() { <-c.decoding }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Accept is a use case that may keep an upload.
type Accept func(*Session, *store.Upload) error

// Receive stores an upload, and removes it again unless accept keeps it.
func (c *Service) Receive(ctx context.Context, caller Caller, lock Lock, body io.Reader, accept Accept) error {
	upload, err := c.Store.Upload(ctx, body, c.Now())
	if err != nil {
		return err
	}
	defer upload.Abandon()
	return c.UpdateUnder(ctx, caller, lock, func(s *Session) error { return accept(s, upload) })
}

// Keep makes a blob of an upload, and gives it to a workspace, with which it is deleted.
func (s *Session) Keep(upload *store.Upload, workspaceID string) (blobID string, err error) {
	blob := &store.Blob{ID: model.NewID("blob"), WorkspaceID: workspaceID, CreatedAt: s.Now}
	return blob.ID, s.Tx.Keep(blob, upload)
}

// KeepInOrganization is Keep for what belongs to no workspace. Whoever refers to the blob removes it.
func (s *Session) KeepInOrganization(upload *store.Upload, organization string) (blobID string, err error) {
	blob := &store.Blob{ID: model.NewID("blob"), Organization: organization, CreatedAt: s.Now}
	return blob.ID, s.Tx.Keep(blob, upload)
}
