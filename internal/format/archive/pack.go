package archive

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Tar writes dir as a gzipped tar, without the entries for whose slash-separated name skip is true.
// It also leaves out what Untar would refuse: special files, and links that lead outside dir.
func Tar(w io.Writer, dir string, skip func(name string) bool) error {
	zipped, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	entries := tar.NewWriter(zipped)
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case !skip(name):
			return addToTar(entries, dir, name, d)
		case d.IsDir():
			return fs.SkipDir
		}
		return nil
	})
	return errors.Join(err, entries.Close(), zipped.Close())
}

func addToTar(entries *tar.Writer, dir, name string, d fs.DirEntry) error {
	info, err := d.Info()
	if err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}
	switch d.Type() {
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
		return entries.WriteHeader(header)
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = os.Readlink(path); err != nil || !staysInside(name, header.Linkname) {
			return err
		}
		return entries.WriteHeader(header)
	case 0:
		header.Size = info.Size()
		if err := entries.WriteHeader(header); err != nil {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(entries, file)
		return err
	}
	return nil
}
