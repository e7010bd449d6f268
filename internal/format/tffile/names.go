package tffile

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// ConfigSuffix matches the end of a configuration file's name. Its second group is ".json" or empty.
var ConfigSuffix = regexp.MustCompile(`\.(tf|tofu)(\.json)?$`)

// IsConfiguration tells whether an engine might load a file of this name.
func IsConfiguration(path string) bool {
	return ConfigSuffix.MatchString(path) && !strings.HasPrefix(filepath.Base(path), ".")
}

// IsOverride tells whether a configuration file of this name amends the blocks of others.
func IsOverride(path string) bool {
	return strings.HasSuffix("_"+ConfigSuffix.ReplaceAllString(filepath.Base(path), ""), "_override")
}

// Loaded names the entries of a directory that an engine loads. Only tofu loads a .tofu file, in place of the .tf file of the same name.
func Loaded(entries []fs.DirEntry, tofu bool) []string {
	var all, loaded []string
	for _, entry := range entries {
		if !entry.IsDir() && IsConfiguration(entry.Name()) {
			all = append(all, entry.Name())
		}
	}
	for _, name := range all {
		twin := ConfigSuffix.ReplaceAllString(name, ".tofu$2")
		replaced := tofu && slices.Contains(all, twin)
		if name == twin && tofu || name != twin && !replaced {
			loaded = append(loaded, name)
		}
	}
	return loaded
}
