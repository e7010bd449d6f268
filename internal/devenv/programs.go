package devenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/loam-iac/loam/internal/engine"
)

// programs are what the environment runs beside loam itself.
type programs struct {
	// path is the children's PATH.
	path string
	// byName has the paths of etcd and kube-apiserver.
	byName map[string]string
	// tofuVersion is what new workspaces ask for.
	tofuVersion string
}

// findPrograms looks on PATH, and then where "make tools" installs for a binary that was built in a checkout.
func findPrograms(ctx context.Context, loam string, withCluster bool) (programs, error) {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, checkout := range []string{filepath.Dir(loam), filepath.Dir(filepath.Dir(loam))} {
		if _, err := os.Stat(filepath.Join(checkout, "hack", "tools")); err == nil {
			dirs = append(dirs, filepath.Join(checkout, ".tools", "bin"))
		}
	}
	found := programs{path: strings.Join(dirs, string(filepath.ListSeparator)), byName: map[string]string{}}

	var missing []string
	for _, name := range []string{"etcd", "kube-apiserver"} {
		if found.byName[name] = lookIn(dirs, name); withCluster && found.byName[name] == "" {
			missing = append(missing, name)
		}
	}
	engines := engine.DefaultLocations()
	engines.Path = found.path
	if installed := engines.Installed(ctx, engine.Tofu); len(installed) > 0 {
		found.tofuVersion = installed[0].Version.String()
	} else {
		missing = append(missing, engine.Tofu)
	}
	if len(missing) > 0 {
		return found, fmt.Errorf("not on PATH: %s. In a checkout of loam, \"make tools\" installs them into .tools/bin", strings.Join(missing, ", "))
	}
	return found, nil
}

func lookIn(dirs []string, name string) string {
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}
