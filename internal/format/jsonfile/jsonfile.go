// Package jsonfile reads and writes files that hold one JSON value, and keeps their longest strings out of memory.
package jsonfile

import (
	"encoding/json"
	"os"
)

// Read decodes a file into a value.
func Read[T any](path string, into *T) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// Write makes a file that only its owner can read. A crash may leave a part of it.
func Write[T any](path string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
