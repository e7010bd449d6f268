package subject

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/loam-iac/loam/internal/execution/sandbox"
	"github.com/loam-iac/loam/internal/format/jsonfile"
)

// Cached returns the value that the machine's cache has under name, or else makes it and keeps it.
// A cache that cannot be read or written only costs time.
func Cached[T any](m Machine, name string, maxAge time.Duration, produce func() (T, error)) (T, error) {
	if m.Cache == "" {
		return produce()
	}
	path := filepath.Join(m.Cache, name+".json")
	var value T
	if sandbox.Outside(func() error { return readFresh(path, maxAge, &value) }) == nil {
		return value, nil
	}
	value, err := produce()
	if err == nil {
		_ = sandbox.Outside(func() error { return keep(path, value) })
	}
	return value, err
}

func readFresh[T any](path string, maxAge time.Duration, value *T) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if time.Since(info.ModTime()) >= maxAge {
		return os.ErrDeadlineExceeded
	}
	return jsonfile.Read(path, value)
}

func keep[T any](path string, value T) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, text, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
