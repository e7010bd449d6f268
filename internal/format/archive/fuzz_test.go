package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzUntar takes a tar that is not yet gzipped, or nearly every input would end at the checksum.
func FuzzUntar(f *testing.F) {
	for _, entries := range [][]tar.Header{
		{{Name: "a/main.tf", Mode: 0o644}, {Name: "b", Typeflag: tar.TypeSymlink, Linkname: "a"}, {Name: "b/more.tf"}},
		{{Name: "a", Typeflag: tar.TypeSymlink, Linkname: "."}, {Name: "a/b", Typeflag: tar.TypeSymlink, Linkname: ".."}, {Name: "b/outside"}},
		{{Name: "../outside"}},
	} {
		var packed bytes.Buffer
		writer := tar.NewWriter(&packed)
		for _, entry := range entries {
			require.NoError(f, writer.WriteHeader(&entry))
		}
		f.Add(packed.Bytes())
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		var zipped bytes.Buffer
		writer := gzip.NewWriter(&zipped)
		_, _ = writer.Write(content)
		require.NoError(t, writer.Close())
		limits, parent := Limits{Bytes: 1 << 20, Entries: 20}, t.TempDir()
		dir := filepath.Join(parent, "dir")
		require.NoError(t, os.Mkdir(dir, 0o700))

		_, refusal := Check(bytes.NewReader(zipped.Bytes()), limits)
		if err := Untar(&zipped, dir, limits); err == nil {
			require.NoError(t, refusal, "the server would refuse what an agent unpacks")
		}
		beside, err := os.ReadDir(parent)
		require.NoError(t, err)
		require.Len(t, beside, 1, "something was written outside")
	})
}
