package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"github.com/loam-iac/loam/internal/format/jsonfile"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

// record is what another process needs to deliver a job whose worker has died.
type record struct {
	Address      string `json:"address"`
	Agent        string `json:"agent"`
	RunID        string `json:"runID"`
	Token        string `json:"token"`
	LeaseSeconds int    `json:"leaseSeconds"`
	// Result is set once the engine has exited.
	Result *agentproto.Result `json:"result,omitempty"`
}

// runDir is the locked directory of a run. It is named after the run rather than the job, so that a plan
// and its apply have the same absolute paths.
type runDir struct {
	path string
	lock *os.File
}

var errRunDirBusy = errors.New("another process holds the run's directory")

func runsDir(dataDir string) string { return filepath.Join(dataDir, "runs") }

// lockRunDir makes and locks a run's directory. Without wait, it may return errRunDirBusy.
func lockRunDir(ctx context.Context, dataDir, runID string, wait bool) (*runDir, error) {
	if !filepath.IsLocal(runID) || filepath.Base(runID) != runID || runID == "." {
		return nil, fmt.Errorf("%q is not the id of a run", runID)
	}
	for {
		dir, err := tryLock(filepath.Join(runsDir(dataDir), runID))
		if !wait || !errors.Is(err, errRunDirBusy) {
			return dir, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func tryLock(path string) (*runDir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.Open(path)
	if err == nil {
		if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			// The last holder may have removed the directory between the open and the lock.
			locked, _ := lock.Stat()
			if now, _ := os.Stat(path); os.SameFile(locked, now) {
				return &runDir{path: path, lock: lock}, nil
			}
		}
		_ = lock.Close()
	}
	if err == nil || errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, fs.ErrNotExist) {
		return nil, errRunDirBusy
	}
	return nil, fmt.Errorf("locking %s: %w", path, err)
}

func (d *runDir) unlock() { _ = d.lock.Close() }

func (d *runDir) recordFile() string { return filepath.Join(d.path, "job.json") }
func (d *runDir) log() string        { return filepath.Join(d.path, "log") }
func (d *runDir) transfer() string   { return filepath.Join(d.path, "transfer") }
func (d *runDir) scratch() string    { return filepath.Join(d.path, "work") }
func (d *runDir) private() string    { return filepath.Join(d.path, "private") }

// begin readies the directory for a new job.
func (d *runDir) begin(r record) error {
	if _, err := os.Stat(d.recordFile()); err == nil {
		return fmt.Errorf("%s holds an earlier job that could not be delivered", d.path)
	}
	return errors.Join(removeAll(d.scratch()), removeAll(d.private()), os.RemoveAll(d.log()), d.writeRecord(r))
}

func (d *runDir) writeRecord(r record) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return renameio.WriteFile(d.recordFile(), text, 0o600, renameio.WithTempDir(d.path))
}

func (d *runDir) readRecord() (record, error) {
	var r record
	err := jsonfile.Read(d.recordFile(), &r)
	return r, err
}

// keepState puts a state that the server refused where nothing removes it, and returns that place.
func (d *runDir) keepState(state []byte) (string, error) {
	path := filepath.Join(d.path, "..", "..", "refused", filepath.Base(d.path)+".tfstate")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, renameio.WriteFile(path, state, 0o600)
}

// remove deletes the record first, so that a half-removed directory is never delivered again.
func (d *runDir) remove() error {
	return errors.Join(os.RemoveAll(d.recordFile()), removeAll(d.path))
}

// removeAll also removes read-only directories, such as a Go module cache that a provisioner filled.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
