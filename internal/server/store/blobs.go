package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

// Blob is an archive, a plan, a state or a log, and goes when its owner does. That leaves its content for RemoveUnused.
type Blob struct {
	ID string
	// One of WorkspaceID and Organization is its owner.
	WorkspaceID  string `store:"null"`
	Organization string `store:"null"`
	Size         int64
	// ContentID is empty for a blob in chunks: a log, or anything that was stored before there were contents. Settle gives it one.
	ContentID string `store:"null"`
	// Digest is the same for a workspace's blobs that may share a content, and empty for the rest.
	Digest    string
	CreatedAt time.Time
}

// Blobs holds what is known of each blob besides its bytes.
var Blobs = newTable[Blob]("blobs", "content", idTaken)

// chunk is a piece of a blob that may still grow. It is encrypted, and not compressed.
type chunk struct {
	BlobID string
	Start  int64
	Data   []byte
}

var chunks = newTable[chunk]("chunks", "chunk", idTaken)

// placeOf is what a chunk or a part is sealed for.
func placeOf(id string, position int64) string { return fmt.Sprintf("%s@%d", id, position) }

// AppendLog adds to the end of the log of a job that has not ended.
func (tx *Tx) AppendLog(log *Blob, text []byte) error {
	if log.ContentID != "" {
		return fmt.Errorf("the log of %s is closed", log.ID)
	}
	for piece := range slices.Chunk(text, partSize) {
		sealed := tx.store.keys.seal(placeOf(log.ID, log.Size), piece)
		if err := tx.execOn(Blobs.name, log.ID, chunks.insertSQL, log.ID, log.Size, sealed); err != nil {
			return err
		}
		log.Size += int64(len(piece))
	}
	return Blobs.Update(tx, log)
}

// ReadChunks returns up to limit bytes, from offset on, of a blob that has no content.
func (tx *Tx) ReadChunks(id string, offset, limit int64) ([]byte, error) {
	found, err := chunks.all(tx, where("blob_id = ? AND start < ?", id, offset+limit).
		and("start >= (SELECT max(start) FROM chunks WHERE blob_id = ? AND start <= ?)", id, offset).by("start"))
	if err != nil {
		return nil, err
	}
	var data []byte
	for _, c := range found {
		plain, err := tx.store.keys.open(placeOf(id, c.Start), c.Data)
		if err != nil {
			return nil, err
		}
		size := int64(len(plain))
		data = append(data, plain[min(max(offset-c.Start, 0), size):min(offset+limit-c.Start, size)]...)
	}
	return data, nil
}

// Download streams a blob from an offset on. It must be read outside any transaction.
func (s *Store) Download(ctx context.Context, blob *Blob, offset int64) io.Reader {
	return &pieceReader{offset: offset, size: blob.Size, next: func(offset int64) ([]byte, error) {
		piece, err := s.readPiece(ctx, blob.ID, offset)
		if errors.Is(err, errNoPart) {
			// The blob may just have moved.
			return s.readPiece(ctx, blob.ID, offset)
		}
		return piece, err
	}}
}

// readPiece looks up where the blob is now, so that a download goes on when Settle moves it.
func (s *Store) readPiece(ctx context.Context, blobID string, offset int64) (piece []byte, err error) {
	var c *content
	err = s.View(ctx, func(tx *Tx) error {
		c, err = contents.first(tx, where("id = (SELECT content_id FROM blobs WHERE id = ?)", blobID))
		if err == nil && c == nil {
			piece, err = tx.ReadChunks(blobID, offset, partSize)
		}
		return err
	})
	if err == nil && c != nil {
		return s.readPart(ctx, c, offset)
	}
	if err == nil && len(piece) == 0 {
		return nil, fmt.Errorf("%s was removed while it was read", blobID)
	}
	return piece, err
}

// pieceReader streams what next returns: at least one byte from an offset on.
type pieceReader struct {
	next         func(offset int64) ([]byte, error)
	offset, size int64
	unread       []byte
}

func (r *pieceReader) Read(p []byte) (n int, err error) {
	if r.offset >= r.size {
		return 0, io.EOF
	}
	if len(r.unread) == 0 {
		if r.unread, err = r.next(r.offset); err != nil {
			return 0, err
		}
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	r.offset += int64(n)
	return n, nil
}
