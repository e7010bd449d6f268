package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// partSize is the most bytes that are compressed, sealed and stored together. Released data depends on it.
const partSize = 1 << 20

// content is the bytes of one or more blobs, in parts that never change. Once no blob has it, none ever does again.
type content struct {
	ID string
	// Size is its length, and StoredSize that of its parts.
	Size, StoredSize int64
	// Bucket and Folder say where the parts are. Bucket is empty for the database.
	Bucket, Folder string
	// Uploading is set until a blob takes the content, or it is given up.
	Uploading bool
	CreatedAt time.Time
}

var contents = newTable[content]("contents", "content", idTaken)

const (
	partsTable = "parts"
	inUse      = "EXISTS (SELECT 1 FROM blobs WHERE blobs.content_id = contents.id)"
)

func (c *content) parts() int64 { return (c.Size + partSize - 1) / partSize }

// shelf keeps sealed parts: in the database, or in a bucket.
type shelf interface {
	put(ctx context.Context, c *content, number int64, sealed []byte) error
	// get fails with errNoPart for a part that is not there.
	get(ctx context.Context, c *content, number int64) ([]byte, error)
	remove(ctx context.Context, c *content) error
}

var errNoPart = errors.New("a part is missing")

func (s *Store) shelfOf(c *content) (shelf, error) {
	if c.Bucket == "" {
		return databaseShelf{s}, nil
	}
	if b := s.buckets[c.Bucket]; b != nil {
		return b, nil
	}
	return nil, fmt.Errorf("some of the data is in %s; name it with --blob-store, or with --previous-blob-store to leave it", c.Bucket)
}

// readPart returns the bytes from an offset to the end of their part.
func (s *Store) readPart(ctx context.Context, c *content, offset int64) ([]byte, error) {
	from, err := s.shelfOf(c)
	if err != nil {
		return nil, err
	}
	sealed, err := from.get(ctx, c, offset/partSize)
	if err != nil {
		return nil, err
	}
	return s.openPart(c, offset, sealed)
}

func (s *Store) openPart(c *content, offset int64, sealed []byte) ([]byte, error) {
	place := placeOf(c.ID, offset/partSize)
	compressed, err := s.keys.open(place, sealed)
	if err != nil {
		return nil, err
	}
	plain, err := expand(compressed)
	if err != nil || int64(len(plain)) <= offset%partSize {
		return nil, errors.Join(fmt.Errorf("%s is damaged", place), err)
	}
	return plain[offset%partSize:], nil
}

// databaseShelf gives each part a transaction of its own, so that no other write waits for long.
type databaseShelf struct{ *Store }

const insertPart = "INSERT INTO parts (content_id, number, data) VALUES (?, ?, ?)"

func (s databaseShelf) put(ctx context.Context, c *content, number int64, sealed []byte) error {
	_, err := s.unlocked(ctx, insertPart, c.ID, number, sealed)
	return err
}

func (s databaseShelf) get(ctx context.Context, c *content, number int64) (sealed []byte, err error) {
	err = s.reader.GetContext(ctx, &sealed, s.reader.Rebind("SELECT data FROM parts WHERE content_id = ? AND number = ?"), c.ID, number)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, fmt.Errorf("reading %s: %w", c.ID, errNoPart)
	}
	return sealed, err
}

func (s databaseShelf) remove(ctx context.Context, c *content) error {
	const first = "DELETE FROM parts WHERE content_id = ? AND number = (SELECT min(number) FROM parts WHERE content_id = ?)"
	for {
		if removed, err := s.unlocked(ctx, first, c.ID, c.ID); err != nil || removed == 0 {
			return err
		}
	}
}
