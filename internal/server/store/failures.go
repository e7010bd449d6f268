package store

import (
	"fmt"
	"sync/atomic"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/loam-iac/loam/internal/server/model"
)

// Failures are counted since the store was opened.
type Failures struct {
	// DatabaseFull and BucketFull count the writes for which there was no room.
	DatabaseFull, BucketFull atomic.Int64
	// Bucket counts all of the requests to a bucket that failed.
	Bucket atomic.Int64
}

// noteFull marks and counts the error of a full disk.
func (s *Store) noteFull(err error) error {
	if !isSQLite(err, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE) && !isPostgres(err, postgresDiskFull) {
		return err
	}
	s.Failures.DatabaseFull.Add(1)
	return fmt.Errorf("%w: %w", model.ErrStorageFull, err)
}
