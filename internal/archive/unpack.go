// Package archive packs and unpacks directory trees. What it unpacks stays within limits and
// within its directory.
package archive

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Limits bound what an archive may expand to.
type Limits struct {
	Bytes   int64
	Entries int
}

// Untar extracts a gzipped tar into dir.
func Untar(r io.Reader, dir string, limits Limits) error {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return fmt.Errorf("not a gzipped tar: %w", err)
	}
	return extract(dir, limits, func(t *tree) error {
		entries := tar.NewReader(unzipped)
		for {
			header, err := entries.Next()
			if errors.Is(err, io.EOF) {
				// The checksum of a gzip stream is verified only at its end.
				_, err = io.Copy(io.Discard, io.LimitReader(unzipped, 1<<20))
				return err
			}
			if err != nil {
				return fmt.Errorf("reading the archive: %w", err)
			}
			if header.Typeflag == tar.TypeXGlobalHeader {
				continue
			}
			mode := header.FileInfo().Mode()
			if header.Typeflag == tar.TypeLink {
				mode |= fs.ModeIrregular
			}
			if err := t.add(entry{header.Name, mode, header.Size, header.Linkname}, entries); err != nil {
				return err
			}
		}
	})
}

// Unzip extracts the files and directories of a zip file into dir.
func Unzip(path, dir string, limits Limits) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	return extract(dir, limits, func(t *tree) error {
		for _, file := range archive.File {
			content, err := file.Open()
			if err != nil {
				return err
			}
			err = t.add(entry{name: file.Name, mode: file.Mode(), size: file.FileInfo().Size()}, content)
			if err := errors.Join(err, content.Close()); err != nil {
				return err
			}
		}
		return nil
	})
}

type entry struct {
	name   string
	mode   fs.FileMode
	size   int64
	target string
}

// tree is a directory that is being filled.
type tree struct {
	root         *os.Root
	limits, used Limits
	links        []string
}

func extract(dir string, limits Limits, fill func(*tree) error) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	t := &tree{root: root, limits: limits}
	if err := fill(t); err != nil {
		return err
	}
	// Links that each look harmless can lead outside together, which shows only once all exist.
	for _, link := range t.links {
		if _, err := root.Stat(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("archive entry %q: %w", link, err)
		}
	}
	return nil
}

func (t *tree) add(e entry, content io.Reader) error {
	if t.used.Entries++; t.used.Entries > t.limits.Entries {
		return fmt.Errorf("the archive has more than %d entries", t.limits.Entries)
	}
	if e.size < 0 || e.size > t.limits.Bytes-t.used.Bytes {
		return fmt.Errorf("the archive expands to more than %d bytes at entry %q", t.limits.Bytes, e.name)
	}
	t.used.Bytes += e.size
	if err := t.write(e, content); err != nil {
		return fmt.Errorf("archive entry %q: %w", e.name, err)
	}
	return nil
}

func (t *tree) write(e entry, content io.Reader) error {
	name := filepath.Clean(e.name)
	if !filepath.IsLocal(name) {
		return errors.New("its path leaves the directory")
	}
	if err := t.root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	switch e.mode.Type() {
	case fs.ModeDir:
		return t.root.MkdirAll(name, 0o755)
	case fs.ModeSymlink:
		if !staysInside(name, e.target) {
			return fmt.Errorf("its link to %q leaves the directory", e.target)
		}
		t.links = append(t.links, name)
		return t.root.Symlink(e.target, name)
	case 0:
		file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, e.mode.Perm()|0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	default:
		return errors.New("only files, directories and symbolic links are allowed")
	}
}

func staysInside(link, target string) bool {
	return !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(link), target))
}
