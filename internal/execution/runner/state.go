package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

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
	state, _ := w.dir.readWhole(path) // final reports a file that stays unreadable.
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
		if state, err := w.dir.readWhole(path); state != nil || err != nil {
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
	_ = renameio.WriteFile(w.dir.lastState(), state, 0o600, renameio.WithTempDir(string(w.dir)))
	return state
}

// maxStateFile is far above what a server takes. It keeps a file that only claims to be huge from filling loam's memory.
const maxStateFile = 2 << 30

// readWhole returns nil for a state file that is missing or partial, and for whatever else a run has put in its place.
func (l layout) readWhole(path string) ([]byte, error) {
	files, err := os.OpenRoot(string(l))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrStateUnread, err)
	}
	defer files.Close()
	file, err := files.OpenFile(strings.TrimPrefix(path, string(l)+"/"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		// A link that leads outside gives an error that is not the system's.
		errno, fromSystem := errors.AsType[syscall.Errno](err)
		if !fromSystem || slices.Contains([]syscall.Errno{syscall.ENOENT, syscall.ENOTDIR, syscall.ELOOP, syscall.ENXIO}, errno) {
			return nil, nil
		}
		return nil, fmt.Errorf("%w: %w", ErrStateUnread, err)
	}
	defer file.Close()
	state, err := readRegular(file)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrStateUnread, err)
	}
	if !json.Valid(state) {
		return nil, nil
	}
	return state, nil
}

func readRegular(file *os.File) ([]byte, error) {
	info, err := file.Stat()
	switch {
	case err != nil || info.Mode().Type() == fs.ModeNamedPipe:
		return nil, err
	case info.Size() > maxStateFile:
		return nil, fmt.Errorf("%s is larger than %d GiB", file.Name(), maxStateFile>>30)
	}
	text := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = text.ReadFrom(io.LimitReader(file, maxStateFile))
	return text.Bytes(), err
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
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Remains{}, err
	}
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
