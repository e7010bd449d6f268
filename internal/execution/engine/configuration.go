package engine

import (
	"os"
	"slices"

	"github.com/loam-iac/loam/internal/format/tffile"
)

// HasConfiguration tells whether the engine would load a file in dir other than an override file.
func (e Engine) HasConfiguration(dir string) bool {
	entries, _ := os.ReadDir(dir) // What cannot be read has no configuration.
	return slices.ContainsFunc(tffile.Loaded(entries, e.Name == Tofu), func(name string) bool { return !tffile.IsOverride(name) })
}
