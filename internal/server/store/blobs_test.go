package store_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
	"github.com/loam-iac/loam/internal/server/store/storetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is a database with one organization, and the workspaces ws-a and ws-b.
type site struct {
	*store.Store
	t       *testing.T
	options store.Options
}

func newSite(t *testing.T, options store.Options) *site {
	s := &site{open(t, options), t, options}
	require.NoError(t, s.Update(t.Context(), func(tx *store.Tx) error {
		require.NoError(t, store.Organizations.Insert(tx, organization("acme")))
		require.NoError(t, store.Projects.Insert(tx, &model.Project{ID: "prj-1", Organization: "acme"}))
		for _, id := range []string{"ws-a", "ws-b"} {
			w := &model.Workspace{ID: id, Organization: "acme", ProjectID: "prj-1", WorkspaceSettings: model.WorkspaceSettings{Name: id}}
			require.NoError(t, store.Workspaces.Insert(tx, w))
		}
		return nil
	}))
	return s
}

// with opens the same database with other buckets.
func (s *site) with(blobStore, previous string) *site {
	options := s.options
	options.BlobStore, options.PreviousBlobStore = blobStore, previous
	return &site{open(s.t, options), s.t, options}
}

// eachShelf runs a test with contents in each database, and in a bucket.
func eachShelf(t *testing.T, test func(t *testing.T, s *site, countParts func() int)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		s := newSite(t, optionsFor(t, address))
		test(t, s, func() int { return s.count("parts") })
	})
	t.Run("bucket", func(t *testing.T) {
		t.Parallel()
		bucket, options := storetest.NewBucket(t), optionsFor(t, "")
		options.BlobStore = bucket.Address()
		test(t, newSite(t, options), func() int { return len(bucket.Objects(t)) })
	})
}

func (s *site) count(table string) (rows int) {
	require.NoError(s.t, direct(s.t, s.options).QueryRow("SELECT count(*) FROM "+table).Scan(&rows))
	return rows
}

func (s *site) keep(workspaceID string, data, digest []byte) *store.Blob {
	upload := must(s.Upload(s.t.Context(), bytes.NewReader(data), time.Now()))
	defer upload.Abandon()
	upload.Digest = digest
	blob := &store.Blob{ID: model.NewID("blob"), WorkspaceID: workspaceID}
	require.NoError(s.t, s.UpdateUnder(s.t.Context(), store.RootOf(workspaceID), func(tx *store.Tx) error { return tx.Keep(blob, upload) }))
	return blob
}

// keepInChunks stores a blob as it was before there were contents.
func (s *site) keepInChunks(data []byte) *store.Blob {
	blob := &store.Blob{ID: model.NewID("blob"), WorkspaceID: "ws-a"}
	require.NoError(s.t, s.Update(s.t.Context(), func(tx *store.Tx) error {
		require.NoError(s.t, store.Blobs.Insert(tx, blob))
		return tx.AppendLog(blob, data)
	}))
	return blob
}

func (s *site) requireHolds(blob *store.Blob, data []byte) {
	s.t.Helper()
	read, err := io.ReadAll(s.Download(s.t.Context(), blob, 0))
	require.NoError(s.t, err)
	require.Equal(s.t, sha256.Sum256(data), sha256.Sum256(read))
}

func (s *site) deleteBlob(blob *store.Blob) {
	require.NoError(s.t, s.Update(s.t.Context(), func(tx *store.Tx) error { return store.Blobs.Delete(tx, blob.ID) }))
}

func (s *site) sweep() {
	s.t.Helper()
	var ids []string
	require.NoError(s.t, s.View(s.t.Context(), func(tx *store.Tx) (err error) {
		ids, err = tx.UnsettledBlobs(time.Now(), "", 100)
		return err
	}))
	for _, id := range ids {
		require.NoError(s.t, s.Settle(s.t.Context(), id, time.Now()))
	}
	require.NoError(s.t, s.RemoveUnused(s.t.Context(), time.Now()))
	require.NoError(s.t, s.Shrink(s.t.Context(), true))
}

// threeParts does not repeat at the length of a part, so parts that change places show.
var threeParts = bytes.Repeat([]byte("0123456789abcdefg"), 150_000)

func noise(size int64) []byte {
	return must(io.ReadAll(io.LimitReader(rand.NewChaCha8([32]byte{}), size)))
}

func TestBlobsReadFromAnyOffset(t *testing.T) {
	eachShelf(t, func(t *testing.T, s *site, _ func() int) {
		for _, data := range [][]byte{nil, []byte("short"), threeParts[:1<<20], threeParts} {
			for _, blob := range []*store.Blob{s.keep("ws-a", data, nil), s.keepInChunks(data)} {
				for _, offset := range []int{0, 1<<20 - 5, 1 << 20, len(data) - 5, len(data)} {
					offset = min(max(offset, 0), len(data))
					read := must(io.ReadAll(io.LimitReader(s.Download(t.Context(), blob, int64(offset)), 10)))
					require.Equal(t, string(data[offset:min(offset+10, len(data))]), string(read))
				}
			}
		}
	})
}

func TestUploadsAreKeptWholeOrRemoved(t *testing.T) {
	eachShelf(t, func(t *testing.T, s *site, countParts func() int) {
		kept := s.keep("ws-a", threeParts, nil)
		_, err := s.Upload(t.Context(), io.MultiReader(bytes.NewReader(threeParts), iotest.ErrReader(io.ErrUnexpectedEOF)), time.Now())
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		require.Equal(t, 3, countParts())

		forgotten := must(s.Upload(t.Context(), bytes.NewReader(threeParts), time.Now()))
		require.NoError(t, s.RemoveUnused(t.Context(), time.Now().Add(23*time.Hour)))
		require.Equal(t, 6, countParts(), "it may still be kept")
		require.NoError(t, s.RemoveUnused(t.Context(), time.Now().Add(25*time.Hour)))
		require.Equal(t, 3, countParts())
		err = s.Update(t.Context(), func(tx *store.Tx) error { return tx.Keep(&store.Blob{ID: "blob-late", WorkspaceID: "ws-a"}, forgotten) })
		require.ErrorContains(t, err, "was given up")
		s.requireHolds(kept, threeParts)

		require.NoError(t, s.Update(t.Context(), func(tx *store.Tx) error { return store.Organizations.Delete(tx, "acme") }))
		s.sweep()
		require.Zero(t, countParts()+s.count("contents"))
	})
}

func TestPartThatChangedPlacesIsDamage(t *testing.T) {
	s := newSite(t, optionsFor(t, ""))
	blob := s.keep("ws-a", threeParts, nil)
	must(direct(t, s.options).Exec("UPDATE parts SET data = (SELECT data FROM parts WHERE number = 0) WHERE number = 1"))
	_, err := io.ReadAll(s.Download(t.Context(), blob, 0))
	require.ErrorContains(t, err, "is damaged")
}

func TestEqualArchivesShareAContentWithinAWorkspace(t *testing.T) {
	eachShelf(t, func(t *testing.T, s *site, countParts func() int) {
		digest := []byte("the same files")
		first, second := s.keep("ws-a", threeParts, digest), s.keep("ws-a", []byte("packed at another time"), digest)
		require.Equal(t, 3, countParts())
		s.requireHolds(s.keep("ws-b", []byte("another team's"), digest), []byte("another team's"))
		s.deleteBlob(first)
		s.sweep()
		s.requireHolds(second, threeParts)
	})
}

func TestBlobsMoveBetweenShelvesWhileTheyAreRead(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		s, first, second := newSite(t, optionsFor(t, address)), storetest.NewBucket(t), storetest.NewBucket(t)
		blobs := []*store.Blob{s.keepInChunks(threeParts), s.keep("ws-a", threeParts, []byte("a")), s.keep("ws-a", threeParts, []byte("a"))}
		for _, move := range []struct {
			to, from string
			parts    [3]int
		}{
			{first.Address(), "", [3]int{0, 6, 0}},
			{second.Address(), first.Address(), [3]int{0, 0, 6}},
			{"", second.Address(), [3]int{6, 0, 0}},
		} {
			if move.from != "" {
				_, err := store.Open(t.Context(), s.options)
				require.ErrorContains(t, err, "some of the data is in "+strings.Split(move.from, "?")[0])
			}
			moving := s.with(move.to, move.from)
			download := moving.Download(t.Context(), blobs[0], 0)
			begun := must(io.ReadAll(io.LimitReader(download, 100)))
			cutOff, cancel := context.WithCancel(t.Context())
			cancel()
			require.Error(t, moving.Settle(cutOff, blobs[1].ID, time.Now()))
			const leftByKill = "INSERT INTO contents VALUES ('copy-cut', 0, 0, '', '', TRUE, '2999-01-01 00:00:00')"
			must(direct(t, s.options).Exec(leftByKill))
			moving.sweep()
			require.Equal(t, 2, s.count("contents"))
			require.True(t, bytes.Equal(threeParts, append(begun, must(io.ReadAll(download))...)))
			require.Equal(t, move.parts, [3]int{s.count("parts"), len(first.Objects(t)), len(second.Objects(t))})
			require.Zero(t, s.count("chunks"))
			for _, blob := range blobs {
				moving.with(move.to, "").requireHolds(blob, threeParts)
			}
		}
	})
}

// hookedWriter calls a function before its first write.
type hookedWriter struct {
	bytes.Buffer
	first func()
}

func (w *hookedWriter) Write(p []byte) (int, error) {
	if w.Len() == 0 {
		w.first()
	}
	return w.Buffer.Write(p)
}

func TestBackupHoldsWhatIsInTheBucketAndRestoresAnywhere(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		bucket := storetest.NewBucket(t)
		plain := newSite(t, optionsFor(t, address))
		s := plain.with(bucket.Address(), "")
		notMoved, doomed, kept := plain.keep("ws-a", []byte("not moved"), nil), s.keep("ws-a", threeParts, nil), s.keep("ws-b", threeParts, nil)
		_, err := store.Backup(t.Context(), plain.options, io.Discard)
		require.ErrorContains(t, err, "--blob-store")

		backup := &hookedWriter{first: func() {
			s.deleteBlob(doomed)
			require.NoError(t, s.RemoveUnused(t.Context(), time.Now()))
		}}
		must(store.Backup(t.Context(), s.options, backup))
		require.NoError(t, s.RemoveUnused(t.Context(), time.Now()))
		require.Len(t, bucket.Objects(t), 3)

		for _, into := range []string{"", bucket.Address()} {
			options := optionsFor(t, "")
			options.BlobStore, options.PreviousKey = into, key
			options.MasterKey = func(bool) (string, error) { return strings.ToUpper(key), nil }
			_, err := store.Restore(t.Context(), options, bytes.NewReader(backup.Bytes()[:backup.Len()-10]))
			require.ErrorContains(t, err, "damaged")
			require.Len(t, bucket.Objects(t), 3, "a restore that fails leaves nothing")
			must(store.Restore(t.Context(), options, bytes.NewReader(backup.Bytes())))
			restored := &site{open(t, options), t, options}
			require.Equal(t, into == "", restored.count("parts") > 0)
			restored.requireHolds(notMoved, []byte("not moved"))
			restored.requireHolds(doomed, threeParts)
			restored.deleteBlob(kept)
			restored.sweep()
			s.requireHolds(kept, threeParts)
		}
	})
}

func TestWrongBucketKeepsAServerFromStarting(t *testing.T) {
	t.Parallel()
	bucket, options := storetest.NewBucket(t), optionsFor(t, "")
	for address, want := range map[string]string{
		"loam":                          "must be s3://BUCKET",
		"s3://key:hunter2@loam":         "takes no credentials",
		"s3://loam?endpiont=hunter2":    `has the setting "endpiont"`,
		"s3://loam?endpoint=127.0.0.1":  "needs an endpoint such as",
		"s3://loam?endpoint=http://a/b": "needs an endpoint such as",
		"s3://loam?region=us-east-1&endpoint=http://127.0.0.1:1": "check that the bucket exists",
	} {
		options.BlobStore = address
		_, err := store.Open(t.Context(), options)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
	options.BlobStore = bucket.Address()
	blob := newSite(t, options).keep("ws-a", []byte("a state"), nil)

	away := options
	away.BlobStore = strings.Replace(bucket.Address(), bucket.Host, "127.0.0.1:1", 1)
	_, err := io.ReadAll(open(t, away).Download(t.Context(), blob, 0))
	require.ErrorIs(t, err, model.ErrBucket, "one that is only down does not")

	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer refusing.Close()
	away.BlobStore = strings.Replace(bucket.Address(), bucket.Host, refusing.Listener.Addr().String(), 1)
	_, err = store.Open(t.Context(), away)
	require.ErrorContains(t, err, "check its AWS credentials")

	bucket.Remove(t, bucket.Objects(t)[0])
	_, err = store.Open(t.Context(), options)
	require.ErrorContains(t, err, "lacks the data")
}

func TestSQLiteFileGivesItsRoomBack(t *testing.T) {
	t.Parallel()
	for _, madeEarlier := range []bool{false, true} {
		t.Run(fmt.Sprint("made by an earlier release: ", madeEarlier), func(t *testing.T) {
			options := optionsFor(t, "")
			if madeEarlier {
				must(direct(t, options).Exec("PRAGMA journal_mode = WAL"))
			}
			s := newSite(t, options)
			kept := s.keep("ws-b", threeParts, nil)
			for range 2 {
				blob := s.keep("ws-a", noise(6<<20), nil)
				s.sweep()
				require.Greater(t, must(os.Stat(options.SQLitePath)).Size(), int64(6<<20))
				s.deleteBlob(blob)
				s.sweep()
				require.Less(t, must(os.Stat(options.SQLitePath)).Size(), int64(2<<20))
			}
			s.requireHolds(kept, threeParts)
		})
	}
}
