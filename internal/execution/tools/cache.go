package tools

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-version"
)

// Cache is a directory of installed tools, which any number of processes may share. It has programs as
// NAME/VERSION/NAME, and providers in the layout of an engine's filesystem mirror.
type Cache string

// DefaultCache returns LOAM_TOOL_CACHE, or else loam's directory in the user's cache. It is empty if there is neither.
func DefaultCache() Cache {
	dir := os.Getenv("LOAM_TOOL_CACHE")
	if cache, err := os.UserCacheDir(); dir == "" && err == nil {
		dir = filepath.Join(cache, "loam", "tools")
	}
	if abs, err := filepath.Abs(dir); dir != "" && err == nil {
		dir = abs
	}
	return Cache(dir)
}

// Installed is one version of a tool.
type Installed struct {
	Tool    Tool             `json:"name"`
	Version *version.Version `json:"version"`
	// Path is a program's file, or a provider's directory.
	Path string `json:"path"`
}

func (i Installed) String() string { return fmt.Sprint(i.Tool, " ", i.Version) }

// dir is what is installed and removed as a whole.
func (i Installed) dir() string {
	if i.Tool.IsProvider() {
		return i.Path
	}
	return filepath.Dir(i.Path)
}

// ProviderDir is a filesystem mirror of the installed providers.
func (c Cache) ProviderDir() string { return filepath.Join(string(c), "providers") }

func (c Cache) home(t Tool) string {
	if t.IsProvider() {
		return filepath.Join(c.ProviderDir(), string(t))
	}
	return filepath.Join(string(c), string(t))
}

func (c Cache) place(t Tool, v *version.Version, dir string) Installed {
	last := t.executable()
	if t.IsProvider() {
		last = Here.String()
	}
	return Installed{t, v, filepath.Join(c.home(t), dir, last)}
}

// Versions lists what is installed of a tool, newest first.
func (c Cache) Versions(t Tool) (found []Installed) {
	if c == "" {
		return nil
	}
	entries, _ := os.ReadDir(c.home(t)) // Most tools are not installed.
	for _, entry := range entries {
		if v, err := version.NewVersion(entry.Name()); err == nil {
			if installed := c.place(t, v, entry.Name()); exists(installed.Path) {
				found = append(found, installed)
			}
		}
	}
	slices.SortFunc(found, func(a, b Installed) int { return newestFirst(a.Version, b.Version) })
	return found
}

// Providers lists the providers of which a version is installed.
func (c Cache) Providers() (found []Tool) {
	addresses, _ := fs.Glob(os.DirFS(c.ProviderDir()), "*/*/*") // The pattern is well-formed.
	for _, address := range addresses {
		if providerAddress.MatchString(address) && len(c.Versions(Tool(address))) > 0 {
			found = append(found, Tool(address))
		}
	}
	return found
}

// List returns all that is installed: programs, and then providers.
func (c Cache) List() (all []Installed) {
	for _, name := range Programs() {
		all = append(all, c.Versions(Tool(name))...)
	}
	for _, provider := range c.Providers() {
		all = append(all, c.Versions(provider)...)
	}
	return all
}

// Remove takes one version away, all at once.
func (c Cache) Remove(ctx context.Context, i Installed) error {
	return c.alone(ctx, i.dir(), func(scratch string) error {
		err := os.Rename(i.dir(), filepath.Join(scratch, "removed"))
		for dir := filepath.Dir(i.dir()); dir != string(c) && os.Remove(dir) == nil; { // Only empty ones go.
			dir = filepath.Dir(dir)
		}
		return err
	})
}

// Fill makes a directory within the cache, unless it is there. The directory appears whole or not at all, and
// of the processes that want it together, one does the work. build returns what to move there from its scratch directory.
func (c Cache) Fill(ctx context.Context, dir string, build func(scratch string) (string, error)) error {
	if exists(dir) {
		return nil
	}
	return c.alone(ctx, dir, func(scratch string) error {
		if exists(dir) {
			return nil
		}
		built, err := build(scratch)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
			return err
		}
		return os.Rename(built, dir)
	})
}

// alone runs work under the lock of one of the cache's directories, and clears what a killed process left.
func (c Cache) alone(ctx context.Context, dir string, work func(scratch string) error) error {
	within, err := filepath.Rel(string(c), dir)
	if err != nil {
		return err
	}
	scratch := filepath.Join(string(c), ".work", fmt.Sprintf("%.8x", sha256.Sum256([]byte(within))))
	if err := os.MkdirAll(filepath.Dir(scratch), 0o755); err != nil {
		return err
	}
	lock := flock.New(scratch + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if err := errors.Join(os.RemoveAll(scratch), os.Mkdir(scratch, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	return work(scratch)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
