// Package module is the lifecycle of one root module on this machine, with its settings in loam.yaml
// and its state in the directory .loam, or in a backend.
package module

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/local/source"
	"github.com/loam-iac/loam/internal/local/statedir"
)

// Options say where and how a command runs.
type Options struct {
	Dir  string
	Host runner.Host
	// Log takes the engine's output, and what else a person should know.
	Log io.Writer
	// Vars, as NAME=VALUE, win over VarFiles, and both over the settings.
	Vars, VarFiles []string
	// Reload holds the parts of the source that change. The source is then fetched anew.
	Reload *source.Source
	// Upgrade fetches the source anew, and chooses the providers' versions again.
	Upgrade bool
	// Reconfigure accepts a state other than the one that was last used.
	Reconfigure bool
}

// Session is the sole use of a module's state for one command.
type Session struct {
	Options
	Settings Settings

	dir    layout
	store  statedir.Store
	lock   *flock.Flock
	record record

	// The rest is set once the engine is ready.
	backendType string
	// copy is the directory that stands for original, which holds all that was copied for the run.
	copy, original string
	// restored are the files of earlier applies in the run's copy.
	restored map[string]bool
	run      *runner.Run
	request  runner.PlanRequest
	plan     *runner.Plan
	chosen   choice
	// state is the current state, wherever that is kept.
	state []byte
	// stranded is whether the run's directory may hold a state that has not been kept.
	stranded bool
	// forced is whether the state is about to be replaced, whatever it is.
	forced bool
}

// layout names what is kept for a module.
type layout string

func layoutOf(dir string) layout { return layout(filepath.Join(dir, statedir.DataDir, "module")) }

func (l layout) path(elements ...string) string {
	return filepath.Join(string(l), filepath.Join(elements...))
}

func (l layout) store() statedir.Store { return statedir.Store{Dir: l.path("state")} }
func (l layout) record() string        { return l.path("record.json") }
func (l layout) sources() string       { return l.path("sources") }
func (l layout) lockFile() string      { return l.path(lockFile) }

// refused holds a state that a backend did not take.
func (l layout) refused() statedir.Store { return statedir.Store{Dir: l.path("refused")} }

// run is the same for every command, so that absolute paths in a configuration stay what they were.
func (l layout) run() string     { return l.path("run") }
func (l layout) scratch() string { return l.path("run", "scratch") }

// Open reads the settings, takes the lock, and keeps what a command that was killed has left.
func Open(ctx context.Context, o Options) (_ *Session, err error) {
	if o.Dir, err = filepath.Abs(o.Dir); err == nil {
		o.Dir, err = filepath.EvalSymlinks(o.Dir)
	}
	if err != nil {
		return nil, err
	}
	s := &Session{Options: o, dir: layoutOf(o.Dir), store: layoutOf(o.Dir).store()}
	entries, err := os.ReadDir(o.Dir)
	if err != nil {
		return nil, err
	}
	var configured bool
	if s.Settings, configured, err = loadSettings(o.Dir); err != nil {
		return nil, err
	}
	isModule := slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return tffile.IsConfiguration(entry.Name()) })
	if !configured && !isModule && o.Reload == nil && !exists(string(s.dir)) {
		return nil, fmt.Errorf("%s has neither .tf files nor a %s", o.Dir, SettingsFile)
	}
	if s.lock, err = statedir.Lock(o.Dir, "loam"); err != nil {
		return nil, err
	}
	if s.record, err = readRecord(s.dir); err == nil {
		err = s.salvage(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	if s.record.Backend == "" && !exists(s.store.File()) {
		s.record.OwnPaths = true
	}
	return s, nil
}

// keeper takes the states that a run hands on. With a backend, those are the ones that it refused.
func (s *Session) keeper() statedir.Store {
	if s.record.Backend != "" {
		return s.dir.refused()
	}
	return s.store
}

func (s *Session) salvage(ctx context.Context) error {
	if !exists(s.dir.run()) {
		return nil
	}
	remains, err := s.keeper().Salvage(ctx, s.dir.run())
	if err != nil {
		return err
	}
	if len(remains.Progress) > 0 {
		s.say("Note: %s", statedir.CutOff)
		s.record.Unfinished = &unfinished{Steps: remains.Progress, Saved: remains.State != nil || s.record.Backend != ""}
		if err := s.saveRecord(); err != nil {
			return err
		}
	}
	return s.clearRun()
}

func (s *Session) clearRun() error {
	if err := keepGenerated(s.dir); err != nil {
		return fmt.Errorf("keeping the files that the module wrote: %w", err)
	}
	return statedir.Discard(s.dir.run())
}

// Close removes the run's directory, unless that may hold a state, and gives up the lock.
func (s *Session) Close() (err error) {
	if !s.stranded {
		err = s.clearRun()
	}
	return errors.Join(err, s.dropUnusedSources(), s.lock.Close())
}

func (s *Session) say(format string, args ...any) { fmt.Fprintf(s.Log, format+"\n", args...) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
