package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var small = Limits{Bytes: 100, Entries: 4}

func TestTarThenUntarKeepsTheTree(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(from, "bin"), 0o755))
	require.NoError(t, os.MkdirAll(filepath.Join(from, "cache", "deep"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(from, "bin", "run"), []byte("hi"), 0o755))
	require.NoError(t, os.Symlink("bin/run", filepath.Join(from, "inside")))
	require.NoError(t, os.Symlink(to, filepath.Join(from, "outside")))

	var packed bytes.Buffer
	require.NoError(t, Tar(&packed, from, func(name string) bool { return name == "cache" }))
	require.NoError(t, Untar(&packed, to, small))

	info, err := os.Stat(filepath.Join(to, "inside"))
	require.NoError(t, err)
	require.EqualValues(t, 2, info.Size())
	require.NotZero(t, info.Mode()&0o100)
	require.NoDirExists(t, filepath.Join(to, "cache"))
	require.NoFileExists(t, filepath.Join(to, "outside"))
}

func TestUntarRefuses(t *testing.T) {
	link := func(name, target string) tar.Header {
		return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}
	}
	for name, tc := range map[string]struct {
		entries []tar.Header
		want    string
	}{
		"parent path":    {[]tar.Header{{Name: "../x"}}, `"../x" leaves`},
		"absolute link":  {[]tar.Header{link("l", t.TempDir())}, "outside the directory"},
		"link to parent": {[]tar.Header{link("l", "..")}, "outside the directory"},
		"chain of links": {[]tar.Header{link("a", "."), link("a/b", "..")}, "escapes"},
		"file via chain": {[]tar.Header{link("a", "."), link("a/b", ".."), {Name: "b/x"}}, `"b/x"`},
		"hard link":      {[]tar.Header{{Typeflag: tar.TypeLink, Name: "h", Linkname: "x"}}, "only files"},
		"named pipe":     {[]tar.Header{{Typeflag: tar.TypeFifo, Name: "p"}}, "only files"},
		"too large":      {[]tar.Header{{Name: "a", Size: 60}, {Name: "b", Size: 60}}, `more than 100 bytes at entry "b"`},
		"too deep":       {[]tar.Header{{Name: "a/b/c/d/e"}}, "more than 4 entries"},
		"too long":       {[]tar.Header{{Name: strings.Repeat("a/", maxName) + "a"}}, "more than 4096 bytes"},
		"too many":       {[]tar.Header{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}, {Name: "e"}}, "more than 4 entries"},
	} {
		t.Run(name, func(t *testing.T) {
			var packed bytes.Buffer
			zipped := gzip.NewWriter(&packed)
			entries := tar.NewWriter(zipped)
			for _, header := range tc.entries {
				require.NoError(t, entries.WriteHeader(&header))
				_, err := entries.Write(make([]byte, header.Size))
				require.NoError(t, err)
			}
			require.NoError(t, entries.Close())
			require.NoError(t, zipped.Close())

			// Where links lead together shows only on a disk.
			if !strings.Contains(name, "chain") {
				_, err := Check(bytes.NewReader(packed.Bytes()), small)
				require.ErrorContains(t, err, tc.want)
			}
			parent := t.TempDir()
			require.ErrorContains(t, Untar(&packed, filepath.Join(parent, "dir"), small), tc.want)
			require.NoFileExists(t, filepath.Join(parent, "x"))
		})
	}
	require.ErrorContains(t, Untar(strings.NewReader("just some text"), t.TempDir(), small), "not a whole gzipped tar")
}

func TestADanglingLinkStaysInside(t *testing.T) {
	from, to := t.TempDir(), filepath.Join(t.TempDir(), "dir")
	require.NoError(t, os.Symlink(".", filepath.Join(from, "here")))
	require.NoError(t, os.Symlink("later/../here/../x", filepath.Join(from, "link")))
	var packed bytes.Buffer
	require.NoError(t, Tar(&packed, from, func(string) bool { return false }))
	require.NoError(t, Untar(&packed, to, small))

	require.NoError(t, os.Mkdir(filepath.Join(to, "later"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(to, "link"), nil, 0o600))
	require.FileExists(t, filepath.Join(to, "x"))
}

func TestUnzipKeepsLinksThatStayInside(t *testing.T) {
	unzip := func(target, dir string) error {
		var packed bytes.Buffer
		entries, header := zip.NewWriter(&packed), &zip.FileHeader{Name: "link"}
		header.SetMode(os.ModeSymlink | 0o777)
		content, err := entries.CreateHeader(header)
		require.NoError(t, err)
		_, err = io.WriteString(content, target)
		file := filepath.Join(t.TempDir(), "a.zip")
		require.NoError(t, errors.Join(err, entries.Close(), os.WriteFile(file, packed.Bytes(), 0o600)))
		return Unzip(file, dir, small)
	}
	dir := t.TempDir()
	require.NoError(t, unzip("main.tf", dir))
	target, err := os.Readlink(filepath.Join(dir, "link"))
	require.NoError(t, err)
	require.Equal(t, "main.tf", target)
	require.ErrorContains(t, unzip("../x", t.TempDir()), "outside the directory")
}
