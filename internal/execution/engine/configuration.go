package engine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// HasConfiguration tells whether the engine would load a file in dir other than an override file.
func (e Engine) HasConfiguration(dir string) bool {
	entries, _ := os.ReadDir(dir) // What cannot be read has no configuration.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name := strings.TrimSuffix(entry.Name(), ".json")
		extension := filepath.Ext(name)
		loaded := extension == ".tf" || extension == ".tofu" && e.Name == Tofu
		return loaded && !entry.IsDir() && name[0] != '.' && !strings.HasSuffix("_"+name, "_override"+extension)
	})
}
