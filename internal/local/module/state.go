package module

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/local/statedir"
)

// outline is what decides whether a state is the one to go on with.
type outline struct {
	Lineage       string
	ResourceCount int
	Opaque        bool
}

// describe returns the zero outline for no state.
func describe(state []byte) outline {
	file, err := tffile.ParseState(state)
	if err != nil {
		return outline{}
	}
	return outline{Lineage: file.Lineage, ResourceCount: file.ResourceCount(), Opaque: file.Opaque()}
}

func holdsAnything(v outline) bool { return v.ResourceCount > 0 || v.Opaque }

// verifyState refuses to go on where the next apply would create what already exists.
func (s *Session) verifyState() error {
	if err := s.refusedState(); err != nil {
		return err
	}
	now := describe(s.state)
	last := outline{Lineage: s.record.Lineage, ResourceCount: s.record.Resources}
	place := "the " + s.record.Backend + " backend as it was set before"
	file := "FILE"
	if s.record.Backend == "" && s.backendType != "" {
		kept, _, err := s.store.Read()
		if err != nil {
			return err
		}
		last, place, file = describe(kept), s.store.File(), s.store.File()
	}
	if holdsAnything(last) && last.Lineage != now.Lineage && !s.Reconfigure {
		return fmt.Errorf(`the state that was last used is in %s, and what is set now has another or none.
To move it, run "loam module state --push %s". To go on without it, run "loam module init --reconfigure"`, place, file)
	}
	if stray := filepath.Join(s.chosen.root, "terraform.tfstate"); s.chosen.own && s.backendType == "" && len(s.state) == 0 {
		if state, _ := os.ReadFile(stray); holdsAnything(describe(state)) {
			return fmt.Errorf(
				`%s has resources, but loam keeps its own state. To go on from it, run "loam module state --push %[1]s"; otherwise move it away`,
				stray)
		}
	}
	if u := s.record.Unfinished; u != nil {
		s.record.Unfinished = nil
		return errors.Join(s.store.Unsaved("an earlier apply was cut off.", s.state, u.Steps, u.Saved), s.saveRecord())
	}
	return nil
}

func (s *Session) refusedState() error {
	if file := s.dir.refused().File(); exists(file) {
		return fmt.Errorf(`the backend did not take the newest state, which is kept in %s. Deliver it with "loam module state --push %[1]s"`,
			file)
	}
	return nil
}

// noteState records where the state is. What loam kept before a backend took over is set aside, so that it is never taken for current.
func (s *Session) noteState() error {
	s.record.Backend, s.record.Lineage, s.record.Resources = s.backendType, "", 0
	if s.backendType != "" {
		now := describe(s.state)
		s.record.Lineage, s.record.Resources = now.Lineage, now.ResourceCount
	}
	if err := s.saveRecord(); err != nil || s.backendType == "" || !exists(s.store.File()) {
		return err
	}
	return setAside(s.store)
}

func setAside(store statedir.Store) error {
	return os.Rename(store.Dir, store.Dir+time.Now().UTC().Format("-until-20060102T150405.000"))
}

// settle follows an engine command that may have changed the state.
func (s *Session) settle(ctx context.Context) (err error) {
	if s.backendType == "" {
		s.state, _, err = s.store.Read()
		return err
	}
	if err := s.refusedState(); err != nil {
		return err
	}
	if s.state, err = s.run.PullState(ctx); err != nil {
		return err
	}
	return s.noteState()
}

// keep takes what an engine command other than an apply returned.
func (s *Session) keep(state []byte, err error) error {
	s.stranded = errors.Is(err, runner.ErrStateUnread)
	if state != nil {
		if saveErr := s.keeper().Save(state); saveErr != nil {
			s.stranded = true
			return errors.Join(err, saveErr, statedir.ErrStranded)
		}
	}
	return err
}

// Import puts an existing object into the state, at the address of a resource in the configuration.
func (s *Session) Import(ctx context.Context, address, id string) error {
	if err := s.Init(ctx); err != nil {
		return err
	}
	if err := s.keep(s.run.Import(ctx, address, id)); err != nil {
		return err
	}
	return s.settle(ctx)
}

// Push replaces the state with a file's, wherever it is now set to be kept. Without force, that must be a later version of the same state.
func (s *Session) Push(ctx context.Context, file string, force bool) error {
	state, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	state = bytes.TrimPrefix(state, []byte("\ufeff"))
	if _, err := tffile.ParseState(state); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	s.forced = force
	if err := s.prepare(ctx); err != nil {
		return err
	}
	pushed, err := s.run.PushState(ctx, state, force)
	if err != nil {
		return err // The file is still there.
	}
	if s.backendType == "" && pushed != nil {
		err = s.store.Save(pushed)
	}
	if err == nil && exists(s.dir.refused().File()) {
		err = setAside(s.dir.refused())
	}
	if err != nil {
		return err
	}
	if err := s.settle(ctx); err != nil {
		return err
	}
	return s.noteState()
}

// State returns the state as the engine reads it, or nil if there is none. What loam keeps in the clear needs no engine.
func (s *Session) State(ctx context.Context) ([]byte, error) {
	if state := readable(s.dir, s.record, s.Settings); s.run == nil && state != nil {
		return state, nil
	}
	if err := s.Init(ctx); err != nil || !describe(s.state).Opaque {
		return s.state, err
	}
	return s.run.PullState(ctx)
}

func readable(dir layout, r record, settings Settings) []byte {
	state, _, _ := dir.store().Read() // Init reports what is wrong with it.
	if r.Backend != "" || settings.Backend != nil || describe(state).Opaque {
		return nil
	}
	return state
}

// Peek is State for a module whose lock another command holds. It returns nil where the engine would be needed.
func Peek(dir string) []byte {
	r, err := readRecord(layoutOf(dir))
	if err != nil {
		return nil
	}
	return readable(layoutOf(dir), r, Settings{})
}
