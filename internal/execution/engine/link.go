package engine

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/sumdb/dirhash"
)

// LinkProviders does for an initialised module whose providers were removed what "init" would do, at less
// cost. It takes them from directories with the layout of a mirror, and reports false, having changed
// nothing, unless each is there with a checksum that the lock file accepts.
//
// If "init" has no other source than these, the checksums are left to the engine, which verifies them before every command.
func LinkProviders(moduleDir string, mirrors []string, onlySource bool) (bool, error) {
	links := map[string]string{}
	for _, provider := range readLockFile(moduleDir).Providers {
		found := provider.findIn(mirrors, onlySource)
		if found == "" {
			return false, nil
		}
		links[provider.installedDir(moduleDir)] = found
	}
	for link, target := range links {
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(target, link)); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (p lockedProvider) findIn(mirrors []string, onlySource bool) string {
	for _, mirror := range mirrors {
		dir, err := filepath.EvalSymlinks(filepath.Join(mirror, p.packageDir()))
		if err != nil {
			continue
		}
		if onlySource && len(p.Hashes) > 0 {
			return dir
		}
		if hash, err := dirhash.HashDir(dir, "", dirhash.Hash1); err == nil && slices.Contains(p.Hashes, hash) {
			return dir
		}
	}
	return ""
}
