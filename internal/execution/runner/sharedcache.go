package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/execution/engine"
	"github.com/loam-iac/loam/internal/execution/sandbox"
)

// cachingTimeout bounds how long a registry of one run's choice can keep others from adding to the cache.
const cachingTimeout = 5 * time.Minute

// installBesideCache lets a sandboxed run's "init" read the cache, and keeps nothing that it downloads: the run's
// variables and configuration can make that "init" install anything under any name.
func (r *Run) installBesideCache(ctx context.Context, install func(*engine.CacheView) error) error {
	locked := engine.LockedProviders(r.moduleDir())
	r.cacheProviders(ctx, locked)
	view, err := engine.ProviderCache(r.host.ProviderCache).View(r.moduleDir())
	if err != nil {
		return fmt.Errorf("provider cache: %w", err)
	}
	if err := install(view); err != nil {
		return err
	}
	chosen := engine.LockedProviders(r.moduleDir())
	r.cacheProviders(ctx, slices.DeleteFunc(chosen, func(p engine.Provider) bool { return slices.Contains(locked, p) }))
	return nil
}

// cacheProviders fetches those that the cache lacks. One that needs a run's credentials stays out of it.
func (r *Run) cacheProviders(ctx context.Context, providers []engine.Provider) {
	cache := engine.ProviderCache(r.host.ProviderCache)
	ctx, cancel := context.WithTimeout(ctx, cachingTimeout)
	defer cancel()
	// Whatever fails here costs only time: the run's own "init" reports a provider that cannot be had.
	_ = sandbox.Outside(func() error {
		problems := []error{os.MkdirAll(cache.Mirror(), 0o755)}
		for _, provider := range providers {
			if !cache.Has(provider) && !r.isInstalled(provider) {
				problems = append(problems, r.cacheProvider(ctx, cache, provider))
			}
		}
		return errors.Join(problems...)
	})
}

func (r *Run) isInstalled(provider engine.Provider) bool {
	return slices.ContainsFunc(r.providersAtHand(), func(mirror string) bool {
		installed, _ := filepath.Glob(filepath.Join(mirror, provider.Address, provider.Version, "*"))
		return len(installed) > 0 && mirror != engine.ProviderCache(r.host.ProviderCache).Mirror()
	})
}

// cacheProvider runs an "init" that has nothing of the run's but the provider's name and version.
func (r *Run) cacheProvider(ctx context.Context, cache engine.ProviderCache, provider engine.Provider) error {
	dir, err := os.MkdirTemp(r.spec.PrivateDir, "provider")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	module := hclwrite.NewEmptyFile()
	required := module.Body().AppendNewBlock("terraform", nil).Body().AppendNewBlock("required_providers", nil).Body()
	required.SetAttributeValue("wanted", cty.ObjectVal(map[string]cty.Value{
		"source": cty.StringVal(provider.Address), "version": cty.StringVal(provider.Version),
	}))
	settings := filepath.Join(dir, "cli.tfrc")
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "main.tf"), module.Bytes(), 0o600),
		os.WriteFile(settings, engine.CLIConfig{Mirror: r.host.ProviderMirror}.Bytes(), 0o600),
	); err != nil {
		return err
	}
	return cache.Use(ctx, dir, func(*engine.CacheView) error {
		if cache.Has(provider) {
			return nil // Another run fetched it while this one waited.
		}
		status, err := r.engine.Run(ctx, engine.Command{
			Args: []string{"init", "-input=false", "-backend=false"}, Dir: dir, Output: filepath.Join(dir, "engine.out"),
			Env:    slices.Concat(r.host.Env, []string{"HOME=" + dir, "TMPDIR=" + dir, "TF_CLI_CONFIG_FILE=" + settings}),
			Follow: func([]byte) {}, Kill: ctx.Done(), Sandbox: r.host.Sandbox.Writing(dir),
		})
		if err == nil && status != 0 {
			err = &Failure{Command: r.engine.Name + " init", Status: status}
		}
		return err
	})
}
