package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/loam-iac/loam/internal/server/model"
)

// logReadingTime is how long a log stays in the database after its job. A CLI gives up on a run whose log it cannot read at once.
const logReadingTime = time.Hour

// unsettled selects the blobs that are in chunks or on another shelf than the one for new contents. A log stays in its chunks while
// it is written and read, and if it is only a line or two.
func (s *Store) unsettled(now time.Time) *query {
	const staysLog = "SELECT 1 FROM jobs WHERE jobs.id = blobs.id AND (ended_at <= ? OR ended_at > ? OR blobs.size < 256)"
	const elsewhere = "SELECT 1 FROM contents WHERE contents.id = content_id AND bucket <> ?"
	return where("(content_id IS NULL AND size > 0 AND NOT EXISTS ("+staysLog+")) OR EXISTS ("+elsewhere+")",
		time.Time{}, now.UTC().Add(-logReadingTime), s.target)
}

// UnsettledBlobs returns the ids, from after one on, of some blobs that Settle has to move.
func (tx *Tx) UnsettledBlobs(now time.Time, after string, most int) ([]string, error) {
	return Blobs.ids(tx, tx.store.unsettled(now).and("id > ?", after).by("id").upTo(most))
}

// copyPrefix begins the ids of the contents that Settle makes.
const copyPrefix = "copy"

// Settle copies a blob into a new content, where those go now, and then points it there. So it may be cut off at any moment.
func (s *Store) Settle(ctx context.Context, blobID string, now time.Time) error {
	var blob *Blob
	if err := s.View(ctx, func(tx *Tx) (err error) {
		blob, err = Blobs.first(tx, s.unsettled(now).and("id = ?", blobID))
		return err
	}); err != nil || blob == nil {
		return err
	}
	copied := s.BeginUpload(ctx, now)
	copied.content.ID = model.NewID(copyPrefix)
	defer copied.Abandon()
	if err := copied.fill(s.Download(ctx, blob, 0)); err != nil {
		return err
	}
	return s.UpdateUnder(ctx, RootOf(blob.WorkspaceID), func(tx *Tx) error {
		present, err := Blobs.first(tx, Blobs.withKey(blobID))
		if err != nil || present == nil || present.ContentID != blob.ContentID || present.Size != copied.Size() {
			return err
		}
		if err := tx.adopt(copied); err != nil {
			return err
		}
		return tx.execOn(Blobs.name, blobID, "UPDATE blobs SET content_id = ? WHERE id = ? OR content_id = ?",
			copied.content.ID, blobID, blob.ContentID)
	})
}

// uploadLife is how long an upload may take. Only one whose server died is left for so long.
const uploadLife = 24 * time.Hour

// RemoveUnused frees the bytes that no blob needs. It is for the one sweeper, between its calls of Settle, so it also gives up
// the copies that a sweeper has left when it died.
func (s *Store) RemoveUnused(ctx context.Context, now time.Time) error {
	const giveUp = "UPDATE contents SET uploading = FALSE WHERE uploading AND (created_at < ? OR id LIKE ?)"
	if _, err := s.unlocked(ctx, giveUp, now.UTC().Add(-uploadLife), copyPrefix+"-%"); err != nil {
		return err
	}
	var unused []*content
	var settled []*Blob
	if err := s.View(ctx, func(tx *Tx) (err error) {
		if unused, err = contents.all(tx, where("NOT uploading AND NOT "+inUse)); err != nil {
			return err
		}
		settled, err = Blobs.all(tx, where("content_id IS NOT NULL AND id IN (SELECT blob_id FROM chunks WHERE start = 0)"))
		return err
	}); err != nil {
		return err
	}
	for _, blob := range settled {
		if err := s.removeChunks(ctx, blob); err != nil {
			return err
		}
	}
	return s.removeContents(ctx, unused)
}

// removeChunks goes backward, so that the first chunk marks a blob that still has some.
func (s *Store) removeChunks(ctx context.Context, blob *Blob) error {
	for from := blob.Size / partSize * partSize; from >= 0; from -= partSize {
		if err := s.UpdateUnder(ctx, RootOf(blob.WorkspaceID), func(tx *Tx) error {
			// A log that was pruned meanwhile has new chunks under the same id.
			const remove = "DELETE FROM chunks WHERE blob_id = ? AND start >= ? AND (SELECT content_id FROM blobs WHERE id = ?) IS NOT NULL"
			return tx.execOn(Blobs.name, blob.ID, remove, blob.ID, from, blob.ID)
		}); err != nil {
			return err
		}
	}
	return nil
}

// removeContents leaves a bucket alone after its first failure, and all of them while a backup may be about to read these contents.
// A backup that begins later does not see them.
func (s *Store) removeContents(ctx context.Context, unused []*content) error {
	backingUp, err := s.backupRuns(ctx)
	if err != nil {
		return err
	}
	var failures []error
	failed := map[string]bool{}
	for _, c := range unused {
		if failed[c.Bucket] || (c.Bucket != "" && (backingUp || s.buckets[c.Bucket] == nil)) {
			continue
		}
		if err := s.removeContent(ctx, c); err != nil {
			failed[c.Bucket] = true
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// removeContent removes the row last.
func (s *Store) removeContent(ctx context.Context, c *content) error {
	from, err := s.shelfOf(c)
	if err != nil {
		return err
	}
	if err := from.remove(ctx, c); err != nil {
		return fmt.Errorf("removing %s: %w", c.ID, err)
	}
	_, err = s.unlocked(ctx, "DELETE FROM contents WHERE id = ?", c.ID)
	return err
}

// Usage is what the blobs take.
type Usage struct {
	// InDatabase and InBuckets count the stored bytes of contents.
	InDatabase, InBuckets int64
	// ToMove counts the blobs that are not settled, and the contents that are yet to be removed from the previous bucket.
	ToMove int
}

// Usage reads every blob's row.
func (tx *Tx) Usage(now time.Time) (usage Usage, err error) {
	const sum = "SELECT CAST(coalesce(sum(stored_size), 0) AS BIGINT) FROM contents WHERE "
	for condition, into := range map[string]*int64{"bucket = ''": &usage.InDatabase, "bucket <> ''": &usage.InBuckets} {
		sums, err := column[int64](tx, sum+condition)
		if err != nil {
			return usage, err
		}
		*into = sums[0]
	}
	if usage.ToMove, err = Blobs.count(tx, tx.store.unsettled(now)); err != nil {
		return usage, err
	}
	for address := range tx.store.buckets {
		if address != tx.store.target {
			left, err := contents.count(tx, where("bucket = ? AND NOT uploading AND NOT "+inUse, address))
			usage.ToMove += left
			return usage, err
		}
	}
	return usage, nil
}
