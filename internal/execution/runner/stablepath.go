package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"

	"github.com/loam-iac/loam/internal/execution/sandbox"
)

// stablePath is a link to a run's directory, at a path that every run of one state gets in its turn. A configuration
// that puts its own path into a resource would otherwise change that resource in every run.
type stablePath struct {
	link string
	lock *flock.Flock
}

var (
	pathUse   = regexp.MustCompile(`\babspath\s*\(|\bpath\.cwd\b`)
	evaluable = regexp.MustCompile(`\.(tf|tofu|tftpl|tpl|tmpl)(\.json)?$`)
)

// seesPath tells whether the configuration, or a module that it has fetched, may ask where it is.
func (r *Run) seesPath() (bool, error) {
	if err := copyLinkedModules(r.modulesDir()); err != nil {
		return false, err
	}
	sees := false
	err := filepath.WalkDir(r.dir.config(), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !evaluable.MatchString(name) {
			return err
		}
		text, err := os.ReadFile(name)
		if sees = pathUse.Match(text); sees {
			return fs.SkipAll
		}
		return err
	})
	return sees, err
}

func (r *Run) hasStablePath() bool { return r.spec.Name != "" && r.host.StablePaths != "" }

// takeStablePath waits for the run that has it, if the configuration can tell the difference.
func (r *Run) takeStablePath(ctx context.Context) error {
	if !r.manifest.SeesPath || !r.hasStablePath() || r.stable != nil {
		return nil
	}
	return sandbox.Outside(func() error { return r.linkStablePath(ctx) })
}

func (r *Run) linkStablePath(ctx context.Context) error {
	if err := os.MkdirAll(r.host.StablePaths, 0o700); err != nil {
		return err
	}
	link := filepath.Join(r.host.StablePaths, filepath.Base(r.spec.Name))
	lock := flock.New(link + ".lock")
	locked, err := lock.TryLock()
	if err == nil && !locked {
		r.log("The configuration uses its own absolute path, so it waits for another run that has that path on this machine.\n")
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return fmt.Errorf("taking the path %s: %w", link, err)
	}
	r.stable = &stablePath{link: link, lock: lock}
	if err := os.RemoveAll(link); err != nil {
		return err
	}
	return os.Symlink(r.dir.bundle(), link)
}

// releaseStablePath lets the next run have the path that Spec.Name gives.
func (r *Run) releaseStablePath() error {
	if r.stable == nil {
		return nil
	}
	return errors.Join(os.RemoveAll(r.stable.link), r.stable.lock.Close())
}

// start returns the directory in which the engine is started, by the path that it is to see, and its first arguments.
func (r *Run) start() (dir string, arguments []string) {
	switch {
	case r.spec.Origin != "":
		return r.spec.Origin, []string{"-chdir=" + r.moduleDir()}
	case r.stable != nil:
		return filepath.Join(r.stable.link, filepath.Base(r.dir.config()), r.manifest.WorkingDirectory), nil
	}
	return r.moduleDir(), nil
}
