package devenv

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/execution/engine"
	"github.com/loam-iac/loam/internal/execution/tools"
)

// tofuVersion is installed where there is no tofu.
const tofuVersion = "1.11.5"

// demoProviders are those of the hello example.
var demoProviders = map[tools.Tool]string{
	"registry.opentofu.org/hashicorp/random": "3.9.0", "registry.opentofu.org/hashicorp/local": "2.9.0",
}

// programs are what the environment runs beside loam itself.
type programs struct {
	// path is the children's PATH.
	path string
	// byName has the paths of etcd and kube-apiserver.
	byName map[string]string
	// cached are the directories, in the tool cache, that a user's shell needs for kubectl and tofu.
	cached []string
	// tofuVersion is what new workspaces ask for.
	tofuVersion string
}

// findPrograms looks among loam's tools, on PATH, and where "make tools" installs for a binary that was
// built in a checkout. It installs what is missing.
func (e *environment) findPrograms(ctx context.Context) (programs, error) {
	places, err := engine.LocationsFromEnvironment()
	if err != nil {
		return programs{}, err
	}
	places.Installer.Progress = e.Progress
	for _, checkout := range []string{filepath.Dir(e.Loam), filepath.Dir(filepath.Dir(e.Loam))} {
		if _, err := os.Stat(filepath.Join(checkout, "hack", "tools")); err == nil {
			places.Path += string(filepath.ListSeparator) + filepath.Join(checkout, ".tools", "bin")
		}
	}
	if err := e.installMissing(ctx, places); err != nil {
		return programs{}, err
	}
	tofu, err := places.Find(ctx, engine.Request{Name: engine.Tofu, Version: "latest"})
	if err != nil {
		return programs{}, err
	}
	found := programs{path: places.Path, tofuVersion: tofu.Version.String(), byName: map[string]string{
		"etcd": places.Program("etcd"), "kube-apiserver": places.Program("kube-apiserver"),
	}}
	for _, path := range []string{places.Program("kubectl"), tofu.Path} {
		if places.ToolCache != "" && strings.HasPrefix(path, places.ToolCache+string(filepath.Separator)) {
			found.cached = append(found.cached, filepath.Dir(path))
		}
	}
	return found, nil
}

func (e *environment) installMissing(ctx context.Context, places engine.Locations) error {
	var missing []string
	if e.Kubeconfig == "" {
		missing = []string{"etcd", "kube-apiserver"}
	}
	missing = slices.DeleteFunc(missing, func(name string) bool { return places.Program(name) != "" })
	if len(places.Installed(ctx, engine.Tofu)) == 0 {
		missing = append(missing, engine.Tofu)
	}
	if !places.Installer.OnDemand {
		if len(missing) > 0 {
			return fmt.Errorf(`not on PATH: %s. LOAM_TOOL_DOWNLOADS is off, so get them with "loam tools install"`, strings.Join(missing, ", "))
		}
		return nil
	}
	// The environment itself can do without kubectl, so that alone is no reason to go to the network.
	if len(missing) > 0 && places.Program("kubectl") == "" {
		missing = append(missing, "kubectl")
	}
	versions := map[tools.Tool]string{}
	for _, name := range missing {
		if versions[tools.Tool(name)] = tools.EnvtestVersion; name == engine.Tofu {
			versions[engine.Tofu] = tofuVersion
		}
	}
	for provider, version := range demoProviders {
		if e.Demo && os.Getenv("LOAM_PROVIDER_MIRROR") == "" && len(places.Installer.Cache.Versions(provider)) == 0 {
			versions[provider] = version
		}
	}
	for _, tool := range slices.Sorted(maps.Keys(versions)) {
		want, err := tools.ParseWanted(versions[tool])
		if err != nil {
			return err
		}
		installed, err := places.Installer.Install(ctx, tool, want)
		if err != nil {
			return err
		}
		e.say("Installed %s", installed)
	}
	return nil
}
