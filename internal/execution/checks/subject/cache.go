package subject

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// Cached returns the value that the machine's cache has under name, or else makes it and keeps it.
// A cache that cannot be read or written only costs time.
func Cached[T any](m Machine, name string, maxAge time.Duration, produce func() (T, error)) (T, error) {
	if m.Cache == "" {
		return produce()
	}
	path := filepath.Join(m.Cache, name+".json")
	if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) < maxAge {
		var kept T
		if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &kept) == nil {
			return kept, nil
		}
	}
	value, err := produce()
	if err == nil {
		_ = keep(path, value)
	}
	return value, err
}

func keep[T any](path string, value T) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(json.NewEncoder(file).Encode(value), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
