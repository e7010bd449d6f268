// Package statedir keeps state in the directory .loam, for the commands that run without a server:
// locked, with its earlier versions, and safe from a process that is killed.
package statedir

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// DataDir is the directory, within a Stack's or a module's, that holds all that loam writes.
const DataDir = ".loam"

// MakeDataDir makes the DataDir of a directory.
func MakeDataDir(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, DataDir), 0o700); err != nil {
		return err
	}
	// State holds secrets, and must not be committed by accident.
	return os.WriteFile(filepath.Join(dir, DataDir, ".gitignore"), []byte("*\n"), 0o600)
}

// ErrLocked means that another process uses the state.
var ErrLocked = errors.New("locked")

// Lock gives a command the sole use of a directory's state, until it closes the lock or dies.
func Lock(dir, command string) (*flock.Flock, error) {
	if err := MakeDataDir(dir); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, DataDir, "lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("the state in %s is %w by another %s command", filepath.Join(dir, DataDir), ErrLocked, command))
	}
	return lock, nil
}

// WriteFile replaces a file all at once. Only its owner can read it.
func WriteFile(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(name, content, 0o600, renameio.WithTempDir(filepath.Dir(name)))
}

// WriteJSON is WriteFile for a value.
func WriteJSON[T any](name string, value T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return WriteFile(name, text)
}

// ReadIfThere returns nil for a file that does not exist.
func ReadIfThere(name string) ([]byte, error) {
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// SpentSuffix ends the name of a run's directory that holds nothing more to keep.
const SpentSuffix = "-spent"

// Discard renames a run's directory before it removes it, so that a crash leaves no half of one to salvage.
func Discard(dir string) error {
	if err := os.RemoveAll(dir + SpentSuffix); err != nil {
		return err
	}
	if err := os.Rename(dir, dir+SpentSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(dir + SpentSuffix)
}
