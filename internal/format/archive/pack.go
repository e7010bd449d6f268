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
	err = WriteDir(entries, dir, skip, func(header *tar.Header) bool {
		return header.Typeflag != tar.TypeSymlink || staysInside(header.Name, header.Linkname)
	})
	return errors.Join(err, entries.Close(), zipped.Close())
}

// WriteDir writes the files, directories and links of dir. It does not look at the names for which skip is true.
// Of the others, admit may change the header, or leave the entry out.
func WriteDir(entries *tar.Writer, dir string, skip func(name string) bool, admit func(*tar.Header) bool) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case !skip(name):
			return writeEntry(entries, dir, name, d, admit)
		case d.IsDir():
			return fs.SkipDir
		}
		return nil
	})
}

func writeEntry(entries *tar.Writer, dir, name string, d fs.DirEntry, admit func(*tar.Header) bool) error {
	info, err := d.Info()
	if err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}
	switch d.Type() {
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		header.Linkname, err = os.Readlink(path)
	case 0:
		header.Typeflag, header.Size = tar.TypeReg, info.Size()
	default:
		return nil
	}
	if err != nil || !admit(header) {
		return err
	}
	if err := entries.WriteHeader(header); err != nil || header.Typeflag != tar.TypeReg {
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
