package store

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"time"

	"github.com/loam-iac/loam/internal/server/model"
)

// Upload is a content on its way in. It is written and finished outside any transaction, and then a transaction keeps it.
// Whoever begins one calls Abandon in the end.
type Upload struct {
	// Digest, if set, lets a workspace that has a blob with the same one keep that blob's content in place of this.
	Digest []byte

	ctx     context.Context
	store   *Store
	content content
	buffer  []byte
	// recorded is whether the content has its row. If not, small is its only part.
	recorded bool
	small    []byte
	failure  error
}

// maxSmall is the most stored bytes that are written by the transaction that keeps them, which saves two others.
const maxSmall = 64 << 10

// BeginUpload returns an empty upload.
func (s *Store) BeginUpload(ctx context.Context, now time.Time) *Upload {
	c := content{ID: model.NewID("content"), Bucket: s.target, Folder: s.keys.folder, CreatedAt: now}
	return &Upload{ctx: ctx, store: s, content: c}
}

// Upload stores a whole stream.
func (s *Store) Upload(ctx context.Context, stream io.Reader, now time.Time) (*Upload, error) {
	u := s.BeginUpload(ctx, now)
	if err := u.fill(stream); err != nil {
		u.Abandon()
		return nil, err
	}
	return u, nil
}

func (u *Upload) fill(stream io.Reader) error {
	if _, err := io.Copy(u, stream); err != nil {
		return err
	}
	return u.Finish()
}

// Size counts the bytes that have been written.
func (u *Upload) Size() int64 { return u.content.Size + int64(len(u.buffer)) }

func (u *Upload) Write(data []byte) (int, error) {
	for written := 0; written < len(data); {
		if len(u.buffer) == partSize {
			u.failure = u.put(u.sealBuffer())
		}
		if u.failure != nil {
			return written, u.failure
		}
		taken := min(partSize-len(u.buffer), len(data)-written)
		u.buffer = append(u.buffer, data[written:written+taken]...)
		written += taken
	}
	return len(data), nil
}

// Err is why a write has failed, if one has. No later one succeeds.
func (u *Upload) Err() error { return u.failure }

// Finish stores the last part.
func (u *Upload) Finish() error {
	if u.failure != nil || len(u.buffer) == 0 {
		return u.failure
	}
	sealed := u.sealBuffer()
	u.buffer = nil
	if !u.recorded && u.content.Bucket == "" && len(sealed) <= maxSmall {
		u.small = sealed
		return nil
	}
	return u.put(sealed)
}

func (u *Upload) sealBuffer() []byte {
	sealed := u.store.keys.seal(placeOf(u.content.ID, u.content.parts()), compress(u.buffer))
	u.content.Size += int64(len(u.buffer))
	u.content.StoredSize += int64(len(sealed))
	u.buffer = u.buffer[:0]
	return sealed
}

// put stores the newest part. The row comes first, so that no bytes are ever anywhere that the database does not know of.
func (u *Upload) put(sealed []byte) error {
	c := &u.content
	if !u.recorded {
		const insert = "INSERT INTO contents (id, size, stored_size, bucket, folder, uploading, created_at) VALUES (?, 0, 0, ?, ?, TRUE, ?)"
		if _, err := u.store.unlocked(u.ctx, insert, c.ID, c.Bucket, c.Folder, c.CreatedAt.UTC()); err != nil {
			return err
		}
		u.recorded = true
	}
	to, err := u.store.shelfOf(c)
	if err != nil {
		return err
	}
	return to.put(u.ctx, c, c.parts()-1, sealed)
}

// Open streams what a finished upload has stored.
func (u *Upload) Open() io.Reader {
	return &pieceReader{size: u.content.Size, next: func(offset int64) ([]byte, error) {
		if !u.recorded {
			return u.store.openPart(&u.content, offset, u.small)
		}
		return u.store.readPart(u.ctx, &u.content, offset)
	}}
}

// Abandon removes an upload unless it was kept. The database decides that, as a commit that seemed to fail may have taken effect.
// What it cannot remove now is left to RemoveUnused.
func (u *Upload) Abandon() {
	if u == nil || !u.recorded {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), 5*time.Second)
	defer cancel()
	givenUp, err := u.store.unlocked(ctx, "UPDATE contents SET uploading = FALSE WHERE id = ? AND uploading", u.content.ID)
	if err == nil && givenUp == 1 {
		err = u.store.removeContent(ctx, &u.content)
	}
	if err != nil {
		u.store.log.Debug("An upload is left for the next sweep", "error", err)
	}
}

// Keep adds a blob, which has its id and its owner, with the content of a finished upload.
func (tx *Tx) Keep(blob *Blob, u *Upload) error {
	if u.Digest != nil && blob.WorkspaceID != "" {
		// Under a key, so that a copy of the database confirms no guess at the files.
		keyed := hmac.New(sha256.New, tx.store.keys.digests)
		keyed.Write(u.Digest)
		blob.Digest = hex.EncodeToString(keyed.Sum(nil))
		twin, err := Blobs.first(tx, where("workspace_id = ? AND digest = ? AND digest <> ''", blob.WorkspaceID, blob.Digest))
		if err != nil {
			return err
		}
		if twin != nil {
			blob.ContentID, blob.Size = twin.ContentID, twin.Size
			return Blobs.Insert(tx, blob)
		}
	}
	if err := tx.adopt(u); err != nil {
		return err
	}
	blob.ContentID, blob.Size = u.content.ID, u.content.Size
	return Blobs.Insert(tx, blob)
}

func (tx *Tx) adopt(u *Upload) error {
	c := u.content
	if !u.recorded {
		if err := contents.Insert(tx, &c); err != nil || u.small == nil {
			return err
		}
		return tx.execOn(partsTable, c.ID, insertPart, c.ID, 0, u.small)
	}
	adopted, err := tx.run("UPDATE contents SET uploading = FALSE, size = ?, stored_size = ? WHERE id = ? AND uploading",
		c.Size, c.StoredSize, c.ID)
	if err == nil && adopted != 1 {
		return fmt.Errorf("upload %s took so long that it was given up", c.ID)
	}
	return err
}
