package agent

import (
	"io/fs"
	"os"
	"path/filepath"
)

// restoreModes comes before each job. Landlock does not stop chmod, so a run can take from the agent's user the
// rights to its own directories, tools and providers, and would otherwise leave the agent useless for good.
func (a *agent) restoreModes() {
	if a.Host.Sandbox == nil {
		return
	}
	for _, dir := range []string{a.DataDir, runsDir(a.DataDir), filepath.Dir(a.Host.StablePaths), a.Host.StablePaths} {
		if filepath.IsAbs(dir) {
			grantOwner(dir)
		}
	}
	for _, cache := range []string{a.Host.ProviderCache, string(a.Host.Engines.Installer.Cache)} {
		_ = filepath.WalkDir(cache, func(name string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.Type() != fs.ModeSymlink {
				grantOwner(name)
			}
			return nil
		})
	}
}

// grantOwner does nothing to what is missing, or is another user's.
func grantOwner(name string) {
	const all = 0o700
	if info, err := os.Stat(name); err == nil && info.Mode()&all != all {
		_ = os.Chmod(name, info.Mode()|all)
	}
}
