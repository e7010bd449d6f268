package module

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/local/source"
	"github.com/loam-iac/loam/internal/local/statedir"
)

const lockFile = ".terraform.lock.hcl"

// choice is the source of a command.
type choice struct {
	source.Source
	fetched *fetched
	// top holds all its files, and root is the root module's directory.
	top, root string
	// own is whether it is a directory of the user's.
	own bool
	// lockFile is whether it brings its own.
	lockFile bool
}

// wantedSource is what the settings, the last reload and this one come to.
func (s *Session) wantedSource() source.Source {
	wanted := s.Settings.Source
	if r := s.record.Reloaded; r != nil && r.Replaces == wanted {
		wanted = r.Source
	}
	if change := s.Reload; change != nil {
		if change.Address != "" {
			wanted.Address, wanted.Version = change.Address, ""
		}
		wanted.Version, wanted.Path = cmp.Or(change.Version, wanted.Version), cmp.Or(change.Path, wanted.Path)
	}
	return wanted
}

// locate puts the source's files at hand. A remote source is fetched once, and what is on this machine is read each time.
func (s *Session) locate(ctx context.Context) (c choice, err error) {
	if c.Source = s.wantedSource(); s.Reload == nil && c.Source != s.Settings.Source {
		s.say("The source is %s, since the last reload.", c.Source)
	}
	var tree source.Tree
	onDisk := c.OnDisk(s.Dir)
	info, err := os.Stat(onDisk)
	switch {
	case onDisk == "":
		if c.fetched, err = s.fetch(ctx, c.Source); err == nil {
			tree = source.Tree{Dir: filepath.Join(s.dir.sources(), c.fetched.Tree.Dir), Within: c.fetched.Tree.Within}
		}
	case err != nil:
	case c.Version != "":
		err = errors.New("only a source in a registry has a version")
	case info.IsDir():
		if c.top, err = filepath.EvalSymlinks(onDisk); err != nil {
			return c, err
		}
		c.own, c.root = true, filepath.Join(c.top, c.Path)
		return c, source.CheckRoot(c.root, c.Path)
	default:
		tree, err = source.Unpack(onDisk, filepath.Join(s.dir.scratch(), "unpacked"))
	}
	if err != nil {
		return c, fmt.Errorf("source %s: %w", c.Source, err)
	}
	c.top = tree.Dir
	c.root, err = tree.Root(c.Path)
	return c, err
}

func (s *Session) fetch(ctx context.Context, from source.Source) (*fetched, error) {
	if f := s.record.Fetched; f != nil && f.Address == from.Address && f.Version == from.Version && !s.renews() &&
		exists(filepath.Join(s.dir.sources(), f.Tree.Dir)) {
		return f, nil
	}
	s.say("Fetching %s", from)
	spec := s.spec()
	spec.Dir, spec.Log, spec.Secrets = filepath.Join(s.dir.scratch(), "fetching"), io.Discard, from.Secrets()
	run, err := runner.New(s.Host, spec)
	if err := errors.Join(err, os.MkdirAll(s.dir.sources(), 0o700)); err != nil {
		return nil, err
	}
	// The copy in use stays until this one has been adopted.
	name := rand.Text()
	tree, err := from.Fetch(ctx, run, s.Settings.Engine, filepath.Join(s.dir.sources(), name))
	return &fetched{from.Address, from.Version, source.Tree{Dir: name, Within: tree.Within}}, err
}

func (s *Session) renews() bool { return s.Upgrade || s.Reload != nil }

// adoptSource makes this command's source, and its choice of providers, those of the commands to come.
func (s *Session) adoptSource() error {
	s.record.Fetched, s.record.Reloaded = s.chosen.fetched, nil
	if s.chosen.Source != s.Settings.Source {
		s.record.Reloaded = &reloaded{Source: s.chosen.Source, Replaces: s.Settings.Source}
	}
	locked, err := statedir.ReadIfThere(filepath.Join(s.moduleDir(), lockFile))
	if kept, _ := os.ReadFile(s.dir.lockFile()); locked != nil && !s.chosen.lockFile && !bytes.Equal(locked, kept) {
		err = statedir.WriteFile(s.dir.lockFile(), locked)
	}
	return errors.Join(err, s.saveRecord())
}

// restoreLockFile holds a source without a lock file to the providers that it had before.
func (s *Session) restoreLockFile() error {
	name := filepath.Join(s.moduleDir(), lockFile)
	if s.chosen.lockFile = exists(name); s.chosen.lockFile || s.renews() {
		return nil
	}
	locked, err := statedir.ReadIfThere(s.dir.lockFile())
	if locked == nil {
		return err
	}
	return os.WriteFile(name, locked, 0o644)
}

func (s *Session) dropUnusedSources() (err error) {
	entries, _ := os.ReadDir(s.dir.sources()) // Most modules have none.
	for _, entry := range entries {
		if s.record.Fetched == nil || entry.Name() != s.record.Fetched.Tree.Dir {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir.sources(), entry.Name())))
		}
	}
	return err
}
