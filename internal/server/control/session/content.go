package session

import (
	"context"
	"errors"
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
	return c.Store.Download(ctx, content.Blob)
}

// Receive stores an upload, and removes it again unless accept keeps it.
func (c *Service) Receive(ctx context.Context, caller Caller, body io.Reader, accept func(*Session, *store.Blob) error) error {
	blob, err := c.Store.Upload(ctx, body, c.Now())
	if err != nil {
		return err
	}
	return c.Accept(ctx, caller, blob, accept)
}

// Accept runs the use case that takes a received blob, and removes the blob unless that keeps it.
func (c *Service) Accept(ctx context.Context, caller Caller, blob *store.Blob, accept func(*Session, *store.Blob) error) error {
	err := c.Update(ctx, caller, func(s *Session) error { return accept(s, blob) })
	if err != nil || blob.WorkspaceID+blob.Organization == "" {
		return errors.Join(err, c.Store.Abandon(ctx, blob))
	}
	return nil
}

// Keep gives a received blob to a workspace, with which it is deleted.
func (s *Session) Keep(blob *store.Blob, workspaceID string) error {
	blob.WorkspaceID = workspaceID
	return store.Blobs.Update(s.Tx, blob)
}

// KeepInOrganization is Keep for what belongs to no workspace. Whoever refers to the blob removes it.
func (s *Session) KeepInOrganization(blob *store.Blob, organization string) error {
	blob.Organization = organization
	return store.Blobs.Update(s.Tx, blob)
}

// PutBlob stores bytes that are all in memory.
func (s *Session) PutBlob(workspaceID string, data []byte) (string, error) {
	blob := &store.Blob{ID: model.NewID("blob"), WorkspaceID: workspaceID, CreatedAt: s.Now}
	if err := store.Blobs.Insert(s.Tx, blob); err != nil {
		return "", err
	}
	return blob.ID, s.Tx.Append(blob, data)
}
