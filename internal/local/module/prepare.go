package module

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/local/source"
	"github.com/loam-iac/loam/internal/stack/config"
)

func (s *Session) moduleDir() string {
	return filepath.Join(s.run.ConfigDir(), s.request.WorkingDirectory)
}

// prepare copies the source, runs "init" there, and reads the state.
func (s *Session) prepare(ctx context.Context) (err error) {
	if s.chosen, err = s.locate(ctx); err != nil {
		return err
	}
	root, err := config.InspectRoot(os.DirFS("/"), path.Join(".", s.chosen.root))
	if err != nil {
		return err
	}
	spec := s.spec()
	spec.Secrets = append(spec.Secrets, s.secretsInEnvironment(root)...)
	if s.seesOwnPaths() {
		spec.Origin = s.chosen.root
	}
	if s.run, err = runner.New(s.Host, spec); err != nil {
		return err
	}
	s.request.Engine, s.request.Providers = s.Settings.Engine, s.providers(root)
	if s.request.Variables, err = s.variables(root); err != nil {
		return err
	}
	if s.request.Backend, s.backendType, err = s.backend(root); err != nil {
		return err
	}
	if err := s.copySource(root); err != nil {
		return err
	}
	if s.backendType == "" {
		// A state that is pushed by force may replace one that is lost or damaged.
		state, _, err := s.store.Read()
		if err != nil && !s.forced {
			return err
		}
		s.request.State = state
	}
	if err := s.run.Init(ctx, s.request); err != nil {
		if !s.chosen.lockFile && strings.Contains(err.Error(), "-upgrade") {
			return fmt.Errorf("%w\n\nHere that is \"loam module init --upgrade\"", err)
		}
		if !s.chosen.lockFile && strings.Contains(err.Error(), "providers lock") {
			return fmt.Errorf("%w\n\nThis lock file is the one that loam keeps. \"loam module init --upgrade\" chooses the providers anew", err)
		}
		return err
	}
	if s.state = s.request.State; s.backendType != "" {
		s.state, err = s.run.PullState(ctx)
	}
	return err
}

func (s *Session) seesOwnPaths() bool { return s.chosen.own && s.record.OwnPaths }

func (s *Session) copySource(root *config.Root) error {
	dirs := []string{s.chosen.top}
	for _, dir := range root.Directories {
		// Only a directory of the user's own may call modules beside it.
		if s.chosen.own {
			dirs = append(dirs, "/"+dir)
		}
	}
	s.original, s.copy = source.CommonParent(dirs), s.run.ConfigDir()
	if s.seesOwnPaths() {
		s.copy = filepath.Join(s.copy, filepath.Base(s.original))
	}
	if err := source.Copy(dirs, s.copy); err != nil {
		return err
	}
	var err error
	rootCopy := filepath.Join(s.copy, strings.TrimPrefix(s.chosen.root, s.original))
	if s.request.WorkingDirectory, err = filepath.Rel(s.run.ConfigDir(), rootCopy); err != nil {
		return err
	}
	s.restored, err = restoreGenerated(s.dir, s.copy)
	return errors.Join(err, s.restoreLockFile())
}

// Init makes the engine ready, and makes sure that the state is the one to go on with.
func (s *Session) Init(ctx context.Context) error {
	if s.run != nil {
		return nil
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if err := s.verifyState(); err != nil {
		return err
	}
	if err := s.noteState(); err != nil || s.Reload != nil {
		return err // A reload holds only once it has been approved.
	}
	return s.adoptSource()
}

// Setup is what Init came to.
type Setup struct {
	Source string               `json:"source"`
	Engine runner.EngineRequest `json:"engine"`
	// Backend is a backend's type. Without one, StateFile is where the state is kept.
	Backend   string `json:"backend,omitempty"`
	StateFile string `json:"state_file,omitempty"`
}

// Setup follows Init.
func (s *Session) Setup() Setup {
	setup := Setup{Source: s.chosen.String(), Engine: s.run.Engine(), Backend: s.backendType}
	if s.backendType == "" {
		setup.StateFile = s.store.File()
	}
	return setup
}
