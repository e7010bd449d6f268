package runner

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/execution/engine"
	"github.com/loam-iac/loam/internal/execution/sandbox"
)

// Host is what a machine offers to all its runs.
type Host struct {
	Engines engine.Locations
	// ProviderMirror, if set, is the only source of providers: an absolute directory or an https URL.
	ProviderMirror string
	// ProviderCache, if set, is the absolute directory that keeps downloaded providers.
	ProviderCache string
	// StablePaths, if set, is the absolute directory of the links that Spec.Name asks for.
	StablePaths string
	// Env are the machine's variables that runs get, as KEY=value.
	Env []string
	// Checks is what the checks get besides.
	Checks subject.Machine
	// Sandbox, if set, is what runs may reach beside their own files and the providers.
	Sandbox *sandbox.Policy
}

// alwaysPassed are the variables without which a run could not find programs or reach the network.
var alwaysPassed = []string{
	"PATH", "TZ", "LANG", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "no_proxy", "all_proxy",
}

// neverPassed are loam's own credentials, which no pattern lets through.
var neverPassed = []string{"TFC_AGENT_*", "LOAM_*"}

// HostFromEnvironment describes this machine. Runs get, beside PATH and the proxy and certificate
// settings, the variables whose names match a pattern in passEnv, such as "AWS_*".
func HostFromEnvironment(providerCache string, passEnv []string) (host Host, err error) {
	host = Host{ProviderMirror: os.Getenv("LOAM_PROVIDER_MIRROR")}
	if host.Engines, err = engine.LocationsFromEnvironment(); err != nil {
		return Host{}, err
	}
	host.Checks = subject.MachineFromEnvironment(host.Engines.ToolCache)
	if providerCache != "" {
		if host.ProviderCache, err = filepath.Abs(providerCache); err != nil {
			return Host{}, err
		}
	}
	if engine.IsLocalMirror(host.ProviderMirror) {
		if host.ProviderMirror, err = filepath.Abs(host.ProviderMirror); err != nil {
			return Host{}, err
		}
		if _, err := os.ReadDir(host.ProviderMirror); err != nil {
			return Host{}, fmt.Errorf("LOAM_PROVIDER_MIRROR: %w", err)
		}
	} else if host.ProviderMirror != "" && !strings.HasPrefix(host.ProviderMirror, "https://") {
		return Host{}, fmt.Errorf("LOAM_PROVIDER_MIRROR must be a directory or an https URL")
	}
	for _, pattern := range passEnv {
		if _, err := path.Match(pattern, ""); err != nil {
			return Host{}, fmt.Errorf("environment variable pattern %q: %w", pattern, err)
		}
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if (matchesAny(alwaysPassed, name) || matchesAny(passEnv, name)) && !matchesAny(neverPassed, name) && refusal(entry) == nil {
			host.Env = append(host.Env, entry)
		}
	}
	return host, nil
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}
