package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/loam-iac/loam/internal/execution/engine"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

// erroredState is where, in the module's directory, the engine puts a state that its backend refused.
const erroredState = "errored.tfstate"

// ErrStateUnread means that the run's directory may hold a state that was not handed on. Keep it for Salvage.
var ErrStateUnread = errors.New("the state that the engine saved cannot be read")

func (r *Run) writeState(state []byte) error {
	path := r.dir.state(r.manifest.Workspace)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || len(state) == 0 {
		return err
	}
	return os.WriteFile(path, state, 0o600)
}

// stateWatcher picks up the states that an engine saves. The engine empties its file and writes it anew,
// so the file is often partial, and stays so if the engine is killed just then.
type stateWatcher struct {
	dir        layout
	manifest   manifest
	lastDigest string
	lastSeen   fs.FileInfo
}

// poll returns the engine's state if it is whole and new.
func (w *stateWatcher) poll() []byte {
	path := w.dir.state(w.manifest.Workspace)
	info, err := os.Stat(path)
	if err != nil || w.lastSeen != nil && info.Size() == w.lastSeen.Size() && info.ModTime().Equal(w.lastSeen.ModTime()) {
		return nil
	}
	w.lastSeen = info
	state, _ := readWhole(path) // final reports a file that stays unreadable.
	return w.ifNew(state)
}

// final is poll for an engine that has exited. It takes the state that the engine dumped, if any, or else the best of the files
// that are left.
func (w *stateWatcher) final(dumped []byte) ([]byte, error) {
	if dumped != nil {
		return w.ifNew(dumped), nil
	}
	for _, path := range []string{
		filepath.Join(w.dir.module(w.manifest), erroredState), w.dir.state(w.manifest.Workspace), w.dir.lastState(),
	} {
		if state, err := readWhole(path); state != nil || err != nil {
			return w.ifNew(state), err
		}
	}
	return nil, nil
}

func (w *stateWatcher) ifNew(state []byte) []byte {
	if state == nil || digest(state) == w.lastDigest {
		return nil
	}
	w.lastDigest = digest(state)
	// The copy is a spare: on a full disk the state must still be handed on.
	_ = renameio.WriteFile(w.dir.lastState(), state, 0o600)
	return state
}

// readWhole returns nil for a state file that is missing or partial.
func readWhole(path string) ([]byte, error) {
	state, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %w", ErrStateUnread, err)
	}
	if !json.Valid(state) {
		return nil, nil
	}
	return state, nil
}

// Remains are what a run left in its directory.
type Remains struct {
	// State is the last whole state that the engine saved, or nil if it saved none.
	State    []byte
	Progress []agentproto.ResourceProgress
}

// Salvage reads the directory of a run whose process has died. If the engine is still at work there,
// Salvage interrupts it and waits for it.
func Salvage(ctx context.Context, dir string) (Remains, error) {
	files := layout(dir)
	if err := engine.StopOrphan(ctx, files.output()); err != nil {
		return Remains{}, err
	}
	output, err := os.ReadFile(files.output())
	if errors.Is(err, fs.ErrNotExist) {
		return Remains{}, nil // No engine ever ran.
	} else if err != nil {
		return Remains{}, err
	}
	m, err := readManifest(files)
	if err != nil {
		return Remains{}, err
	}
	var remains Remains
	var report messages
	_, remains.Progress = report.read(output, newMasker(m.Secrets, m.Learnt))
	remains.State, err = (&stateWatcher{dir: files, manifest: m, lastDigest: m.StateDigest}).final(report.dumped)
	return remains, err
}
