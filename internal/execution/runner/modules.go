package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/format/archive"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// ReuseModules takes the modules from what an earlier run's WriteBundle wrote. The next Plan
// fetches only those whose call now has another source, or a version that excludes the one at hand.
func (r *Run) ReuseModules(bundle io.Reader) error {
	if err := archive.Untar(bundle, r.dir.earlier().bundle(), bundleLimits); err != nil {
		return fmt.Errorf("unpacking the modules that were last applied: %w", err)
	}
	return nil
}

// installEarlierModules returns what the earlier run knew of them, since a bundle has no Git directories.
func (r *Run) installEarlierModules() ([]loamapi.Module, error) {
	earlier, err := readManifest(r.dir.earlier())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	files, err := os.OpenRoot(string(r.dir))
	if err != nil {
		return nil, err
	}
	defer files.Close()
	from := filepath.Join(layout("").earlier().module(earlier), ".terraform", "modules")
	to := filepath.Join(layout("").module(r.manifest), ".terraform", "modules")
	if err := files.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return nil, err
	}
	if err := files.RemoveAll(to); err != nil {
		return nil, err
	}
	if err := files.Rename(from, to); err != nil {
		return nil, err
	}
	return earlier.Modules, os.RemoveAll(string(r.dir.earlier()))
}

// FetchedModules follows Plan.
func (r *Run) FetchedModules() []loamapi.Module { return r.manifest.Modules }

// describeModules lists the installed modules that are no part of the configuration or of another module's package.
func (r *Run) describeModules(ctx context.Context, earlier []loamapi.Module) ([]loamapi.Module, error) {
	calls, err := r.Modules()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var modules []loamapi.Module
	for _, call := range calls {
		if call.Key == "" || strings.HasPrefix(call.Source, "./") || strings.HasPrefix(call.Source, "../") {
			continue
		}
		module := loamapi.Module{Key: call.Key, Version: call.Version, Commit: r.commitOf(ctx, call.Key)}
		at := slices.IndexFunc(earlier, func(m loamapi.Module) bool { return m.Key == call.Key })
		if at >= 0 && module.Commit == "" && strings.HasPrefix(call.Source, "git::") {
			module.Commit = earlier[at].Commit
		}
		modules = append(modules, module)
	}
	slices.SortFunc(modules, func(a, b loamapi.Module) int { return strings.Compare(a.Key, b.Key) })
	return modules, nil
}

// commitOf is empty for a module that is not a clone.
func (r *Run) commitOf(ctx context.Context, key string) string {
	clone := filepath.Join(r.modulesDir(), key, ".git")
	if _, err := os.Stat(clone); err != nil {
		return ""
	}
	git := exec.CommandContext(ctx, "git", "--git-dir", clone, "rev-parse", "--verify", "--quiet", "HEAD")
	var commit strings.Builder
	git.Env, git.Stdout, git.WaitDelay = r.host.Env, &commit, time.Second
	_ = r.readable().Run(git) // What is no repository prints nothing.
	return strings.TrimSpace(commit.String())
}
