// Package archive packs and unpacks directory trees. What it unpacks stays within limits and
// within its directory.
package archive

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// IsArchive tells by a file's name whether Extract takes it.
func IsArchive(name string) bool {
	return strings.HasSuffix(name, ".zip") || strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".tgz")
}

// Extract is Unzip or Untar, by the file's name.
func Extract(path, dir string, limits Limits) error {
	if strings.EqualFold(filepath.Ext(path), ".zip") {
		return Unzip(path, dir, limits)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return Untar(file, dir, limits)
}

// Untar extracts a gzipped tar into dir.
func Untar(r io.Reader, dir string, limits Limits) error {
	return extract(dir, limits, func(t *tree) error { return readTar(r, limits, t.add) })
}

// Unzip extracts a zip file into dir.
func Unzip(path, dir string, limits Limits) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	return extract(dir, limits, func(t *tree) error {
		for _, file := range archive.File {
			if err := t.addZipped(file); err != nil {
				return err
			}
		}
		return nil
	})
}

// tree is a directory that is being filled.
type tree struct {
	root *os.Root
	budget
	links []string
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
	t := &tree{root: root, budget: budget{limits: limits}}
	if err := fill(t); err != nil {
		return err
	}
	// Links that each look harmless can lead outside together, which shows only once all exist.
	for _, link := range t.links {
		_, err := root.Stat(link)
		if errors.Is(err, syscall.ELOOP) {
			// A root gives up on a chain of links sooner than the system does, which may follow it outside.
			if _, outer := os.Stat(filepath.Join(dir, link)); errors.Is(outer, syscall.ELOOP) {
				continue
			}
			return fmt.Errorf("archive entry %q: %w", link, err)
		}
		if err != nil && !LeadsNowhere(err) {
			return fmt.Errorf("archive entry %q: %w", link, err)
		}
	}
	return nil
}

// LeadsNowhere tells whether an error comes from following a link that dangles or loops. The engines ignore such a link.
func LeadsNowhere(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.ENOTDIR)
}

func (t *tree) addZipped(file *zip.File) error {
	content, err := file.Open()
	if err != nil {
		return fmt.Errorf("archive entry %.200q: %w", file.Name, err)
	}
	defer content.Close()
	e := entry{name: file.Name, mode: file.Mode(), size: file.FileInfo().Size()}
	if e.mode.Type() == fs.ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(content, maxName+1))
		if err != nil {
			return fmt.Errorf("archive entry %.200q: %w", file.Name, err)
		}
		e.target = string(target)
	}
	return t.add(e, content)
}

func (t *tree) add(e entry, content io.Reader) error {
	if err := t.admit(e); err != nil {
		return err
	}
	if err := t.write(e, content); err != nil {
		return fmt.Errorf("archive entry %q: %w", e.name, err)
	}
	return nil
}

func (t *tree) write(e entry, content io.Reader) error {
	name := filepath.Clean(e.name)
	if err := t.root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	switch e.mode.Type() {
	case fs.ModeDir:
		return t.root.MkdirAll(name, 0o755)
	case fs.ModeSymlink:
		t.links = append(t.links, name)
		// With a ".." after a name, where the link leads would depend on what is made under that name later.
		return t.root.Symlink(filepath.Clean(e.target), name)
	}
	file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, e.mode.Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
