package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/loam-iac/loam/internal/server/model"
)

// chunkSize is the most bytes of a blob that are encrypted together.
const chunkSize = 1 << 20

// Blob is an archive, a plan, a state or a log. It is kept as encrypted chunks and only ever grows.
type Blob struct {
	ID string
	// One of WorkspaceID and Organization is set once an upload has been accepted.
	WorkspaceID  string `store:"null"`
	Organization string `store:"null"`
	Size         int64
	CreatedAt    time.Time
}

// Blobs holds what is known of each blob besides its content.
var Blobs = newTable[Blob]("blobs", "content", idTaken)

type chunk struct {
	BlobID string
	Start  int64
	Data   []byte
}

var chunks = newTable[chunk]("chunks", "chunk", idTaken)

func chunkPlace(blobID string, start int64) string { return fmt.Sprintf("%s@%d", blobID, start) }

// Append adds to the end of a blob.
func (tx *Tx) Append(blob *Blob, data []byte) error {
	for part := range slices.Chunk(data, chunkSize) {
		sealed := tx.store.keys.seal(chunkPlace(blob.ID, blob.Size), part)
		if err := chunks.Insert(tx, &chunk{BlobID: blob.ID, Start: blob.Size, Data: sealed}); err != nil {
			return err
		}
		blob.Size += int64(len(part))
	}
	return Blobs.Update(tx, blob)
}

// ReadBlob returns up to limit bytes from offset on.
func (tx *Tx) ReadBlob(id string, offset, limit int64) ([]byte, error) {
	found, err := chunks.all(tx, where("blob_id = ? AND start < ?", id, offset+limit).
		and("start >= (SELECT max(start) FROM chunks WHERE blob_id = ? AND start <= ?)", id, offset).by("start"))
	if err != nil {
		return nil, err
	}
	var data []byte
	for _, c := range found {
		plain, err := tx.store.keys.open(chunkPlace(id, c.Start), c.Data)
		if err != nil {
			return nil, err
		}
		size := int64(len(plain))
		data = append(data, plain[min(max(offset-c.Start, 0), size):min(offset+limit-c.Start, size)]...)
	}
	return data, nil
}

// Upload stores a stream, a chunk per transaction so that a slow sender holds nobody up. The blob is
// removed again unless a transaction gives it an owner.
func (s *Store) Upload(ctx context.Context, content io.Reader, now time.Time) (*Blob, error) {
	blob := &Blob{ID: model.NewID("blob"), CreatedAt: now}
	if err := s.Update(ctx, func(tx *Tx) error { return Blobs.Insert(tx, blob) }); err != nil {
		return nil, err
	}
	var buffer bytes.Buffer
	for {
		buffer.Reset()
		// Unlike io.ReadFull, this tells a stream that ended from one that was cut off.
		size, err := buffer.ReadFrom(io.LimitReader(content, chunkSize))
		if err == nil && size == 0 {
			return blob, nil
		}
		if err == nil {
			err = s.Update(ctx, func(tx *Tx) error { return tx.Append(blob, buffer.Bytes()) })
		}
		if err != nil {
			return nil, errors.Join(err, s.Abandon(ctx, blob))
		}
	}
}

const unowned = "workspace_id IS NULL AND organization IS NULL"

// Abandon removes an upload that has not been accepted.
func (s *Store) Abandon(ctx context.Context, blob *Blob) error {
	return s.Update(context.WithoutCancel(ctx), func(tx *Tx) error {
		return Blobs.remove(tx, where("id = ?", blob.ID).and(unowned))
	})
}

// DeleteStaleUploads removes the uploads begun before a time that were never accepted.
func (tx *Tx) DeleteStaleUploads(before time.Time) error {
	return Blobs.remove(tx, where("created_at < ?", before).and(unowned))
}

// Download streams a blob, a chunk per transaction. It must be read outside any other.
func (s *Store) Download(ctx context.Context, blob *Blob) io.Reader {
	return &blobReader{blob: blob, view: func(read func(*Tx) error) error { return s.View(ctx, read) }}
}

// Open streams a blob within the transaction.
func (tx *Tx) Open(blob *Blob) io.Reader {
	return &blobReader{blob: blob, view: func(read func(*Tx) error) error { return read(tx) }}
}

type blobReader struct {
	view   func(read func(*Tx) error) error
	blob   *Blob
	offset int64
	unread []byte
}

func (r *blobReader) Read(p []byte) (int, error) {
	if r.offset == r.blob.Size {
		return 0, io.EOF
	}
	if len(r.unread) == 0 {
		err := r.view(func(tx *Tx) (err error) {
			r.unread, err = tx.ReadBlob(r.blob.ID, r.offset, min(chunkSize, r.blob.Size-r.offset))
			return err
		})
		if err != nil {
			return 0, err
		}
		if len(r.unread) == 0 {
			return 0, fmt.Errorf("%s was removed while it was read", r.blob.ID)
		}
	}
	n := copy(p, r.unread)
	r.unread, r.offset = r.unread[n:], r.offset+int64(n)
	return n, nil
}
