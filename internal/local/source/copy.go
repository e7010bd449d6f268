package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/format/archive"
	"github.com/loam-iac/loam/internal/format/tffile"
)

// leftOut are the directories of Git's, the engine's and loam's own.
var leftOut = []string{".git", ".terraform", ".loam"}

// CommonParent returns the deepest directory that is, or holds, each of some absolute directories.
func CommonParent(dirs []string) string {
	top := dirs[0]
	for slices.ContainsFunc(dirs, func(dir string) bool { return !within(dir, top) }) {
		top = filepath.Dir(top)
	}
	return top
}

// Copy copies absolute directories into another, which stands for their CommonParent.
// Links are followed, so nothing that is done to the copy reaches an original.
func Copy(dirs []string, into string) error {
	top := CommonParent(dirs)
	c := &copier{done: map[string]bool{}}
	for _, dir := range dirs {
		if err := c.copy(dir, filepath.Join(into, strings.TrimPrefix(dir, top)), nil); err != nil {
			return fmt.Errorf("copying the source: %w", err)
		}
	}
	return nil
}

func within(path, dir string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
}

type copier struct {
	used archive.Limits
	done map[string]bool
}

func (c *copier) copy(from, to string, parents []fs.FileInfo) error {
	info, err := os.Stat(from)
	switch {
	case err != nil && tffile.IsConfiguration(from):
		return err // Without it, its resources would be destroyed.
	case archive.LeadsNowhere(err), c.done[to]:
		return nil
	case err != nil:
		return err
	}
	c.used.Entries, c.used.Bytes = c.used.Entries+1, c.used.Bytes+info.Size()
	if c.used.Entries > limits.Entries || c.used.Bytes > limits.Bytes {
		return fmt.Errorf("it has more than %d files or %d GiB, at %s", limits.Entries, limits.Bytes>>30, from)
	}
	if info.Mode().IsRegular() {
		return CopyFile(from, to)
	}
	if !info.IsDir() || slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
		return nil
	}
	c.done[to] = true
	entries, err := os.ReadDir(from)
	if err := errors.Join(err, os.MkdirAll(to, 0o755)); err != nil {
		return err
	}
	for _, entry := range entries {
		if !slices.Contains(leftOut, entry.Name()) {
			if err := c.copy(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), append(parents, info)); err != nil {
				return err
			}
		}
	}
	return nil
}

// CopyFile copies a file to a new one, and makes that one's directory.
func CopyFile(from, to string) error {
	original, err := os.Open(from)
	if err != nil {
		return err
	}
	defer original.Close()
	info, err := original.Stat()
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o755)); err != nil {
		return err
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, original)
	return errors.Join(err, file.Close())
}
