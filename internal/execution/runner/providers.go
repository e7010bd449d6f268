package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/execution/engine"
	"github.com/loam-iac/loam/internal/execution/sandbox"
	"github.com/loam-iac/loam/internal/execution/tools"
)

// findEngine installs the engine if it is missing and the host allows that.
func (r *Run) findEngine(ctx context.Context) (found engine.Engine, err error) {
	engines := r.host.Engines
	if engines.Installer.Progress == nil {
		engines.Installer.Progress = func(t tools.Transfer) {
			if t.Done == 0 && !t.Ended {
				r.log("Downloading " + t.Name + "\n")
			}
		}
	}
	err = sandbox.Outside(func() (err error) {
		found, err = engines.Get(ctx, r.manifest.Engine)
		return err
	})
	return found, err
}

// providersAtHand are the directories from which "init" would take providers without a download.
func (r *Run) providersAtHand() (mirrors []string) {
	if engine.IsLocalMirror(r.host.ProviderMirror) {
		return []string{r.host.ProviderMirror}
	}
	if r.usesCache() {
		mirrors = append(mirrors, engine.ProviderCache(r.host.ProviderCache).Mirror())
	}
	if installed := tools.Cache(r.host.Engines.ToolCache); installed != "" && r.host.ProviderMirror == "" {
		mirrors = append(mirrors, installed.ProviderDir())
	}
	return mirrors
}

// installProviders runs "init". A provider that is among the host's tools comes from there, without a
// question to its registry, unless the module refuses what is there.
func (r *Run) installProviders(ctx context.Context, in invocation, cache *engine.CacheView) error {
	config := engine.CLIConfig{Tokens: r.spec.Tokens, Mirror: r.host.ProviderMirror, Cache: cache}
	if installed := tools.Cache(r.host.Engines.ToolCache); config.Mirror == "" {
		config.InstalledDir, config.Installed = installed.ProviderDir(), installed.Providers()
	}
	attempt := func() error {
		if err := r.writeCLIConfig(config); err != nil {
			return err
		}
		_, err := r.invoke(ctx, in)
		return err
	}
	err := attempt()
	failure, failed := errors.AsType[*Failure](err)
	if !failed {
		return err
	}
	offered := len(config.Installed)
	config.Installed = slices.DeleteFunc(config.Installed, func(provider tools.Tool) bool {
		_, name, _ := strings.Cut(string(provider), "/")
		return strings.Contains(failure.Diagnostics, name)
	})
	if len(config.Installed) == offered {
		return err
	}
	r.log("An installed provider does not fit. Asking its registry.\n")
	if again := attempt(); again != nil {
		return fmt.Errorf("%w\n\nAnd from the registry: %w", err, again)
	}
	return nil
}
