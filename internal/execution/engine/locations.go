package engine

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/loam-iac/loam/internal/execution/tools"
)

// Locations are where engines and other programs are looked for: among loam's tools, and then on a path.
type Locations struct {
	// ToolCache holds programs as NAME/VERSION/NAME.
	ToolCache string
	// Path is a list of directories in the format of PATH.
	Path string
	// Installer gets what is missing, if it may. Its cache is searched too.
	Installer tools.Installer
}

// DefaultLocations returns the tool cache and PATH. Nothing is installed through them.
func DefaultLocations() Locations {
	return Locations{ToolCache: string(tools.DefaultCache()), Path: os.Getenv("PATH")}
}

// LocationsFromEnvironment is DefaultLocations with an installer.
func LocationsFromEnvironment() (l Locations, err error) {
	l = DefaultLocations()
	l.Installer, err = tools.FromEnvironment()
	return l, err
}

// Program returns the path of a program: its newest version among loam's tools, or else the first on the path.
// It is empty if there is none.
func (l Locations) Program(name string) string {
	return append(l.candidates(name), "")[0]
}

func (l Locations) candidates(name string) (paths []string) {
	for _, cache := range slices.Compact([]tools.Cache{tools.Cache(l.ToolCache), l.Installer.Cache}) {
		for _, installed := range cache.Versions(tools.Tool(name)) {
			paths = append(paths, installed.Path)
		}
	}
	for _, dir := range filepath.SplitList(l.Path) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := exec.LookPath(path)
		return err != nil || !filepath.IsAbs(path)
	})
}
