package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/mod/sumdb/dirhash"

	"github.com/loam-iac/loam/internal/format/jsonfile"
)

// ProviderCache is a directory that keeps providers for any number of runs and processes at once.
//
// The engines' own plugin cache is not used, because an engine may rewrite a package there while
// another runs it. This one is offered to them as a mirror, which they only read. A package enters it
// by a rename and never changes.
type ProviderCache string

// CacheView is the part of a cache that one root module can use.
type CacheView struct {
	dir string
	// excluded are the providers whose cached package the module's lock file would refuse.
	excluded []string
}

// provenance is what was known of a package when the engine downloaded and verified it.
type provenance struct {
	// Hash is the checksum of the unpacked package.
	Hash string `json:"hash"`
	// ZipHashes hold the checksum of the archive that it came from, among those of other platforms.
	ZipHashes []string `json:"zipHashes"`
}

// Use calls install, which runs "init" in moduleDir, and keeps what that downloaded. Calls take turns,
// so that runs which start together download a provider once.
func (c ProviderCache) Use(ctx context.Context, moduleDir string, install func(*CacheView) error) error {
	if err := os.MkdirAll(c.Mirror(), 0o755); err != nil {
		return fmt.Errorf("provider cache: %w", err)
	}
	turn := flock.New(filepath.Join(string(c), "lock"))
	if _, err := turn.TryLockContext(ctx, pollInterval); err != nil {
		return fmt.Errorf("waiting for the provider cache: %w", err)
	}
	defer turn.Close()
	view, err := c.View(moduleDir)
	if err != nil {
		return fmt.Errorf("provider cache: %w", err)
	}
	if err := install(view); err != nil {
		return err
	}
	for _, provider := range readLockFile(moduleDir).Providers {
		if err := c.keep(provider, provider.installedDir(moduleDir)); err != nil {
			return fmt.Errorf("adding %s to the provider cache: %w", provider.Address, err)
		}
	}
	return nil
}

// Mirror is the directory of the packages.
func (c ProviderCache) Mirror() string { return filepath.Join(string(c), "packages") }

// Has tells whether the cache holds a provider for this platform.
func (c ProviderCache) Has(p Provider) bool {
	_, err := os.Stat(filepath.Join(c.Mirror(), lockedProvider{Address: p.Address, Version: p.Version}.packageDir()))
	return err == nil
}

func (c ProviderCache) provenanceFile(p lockedProvider) string {
	return filepath.Join(string(c), "provenance", p.packageDir()+".json")
}

// View reconciles the cache with the module's lock file. A lock file made on another platform knows this
// platform's package only by its archive, which the cache does not have; where the cached package came
// from an archive that the lock file accepts, its own checksum is added, as the engine would add it.
func (c ProviderCache) View(moduleDir string) (*CacheView, error) {
	view := &CacheView{dir: c.Mirror()}
	lock, completed := readLockFile(moduleDir), false
	for i, provider := range lock.Providers {
		var known provenance

		refused := func(hash string) bool { return !slices.Contains(provider.Hashes, hash) }
		switch {
		case jsonfile.Read(c.provenanceFile(provider), &known) != nil:
			view.excluded = append(view.excluded, provider.Address)
		case len(provider.Hashes) == 0 || !refused(known.Hash):
		case len(known.ZipHashes) > 0 && !slices.ContainsFunc(known.ZipHashes, refused):
			lock.Providers[i].Hashes, completed = append(provider.Hashes, known.Hash), true
		default:
			view.excluded = append(view.excluded, provider.Address)
		}
	}
	if completed {
		return view, lock.write(moduleDir)
	}
	return view, nil
}

func (c ProviderCache) keep(provider lockedProvider, installed string) error {
	target := filepath.Join(c.Mirror(), provider.packageDir())
	if _, err := os.Stat(target); err == nil {
		return nil
	}
	if info, err := os.Lstat(installed); err != nil || !info.IsDir() {
		return nil //nolint:nilerr // The module no longer needs it, or the engine runs on another platform than loam.
	}
	hash, err := dirhash.HashDir(installed, "", dirhash.Hash1)
	if err != nil {
		return err
	}
	known, err := json.Marshal(provenance{Hash: hash, ZipHashes: provider.zipHashes()})
	if err != nil {
		return err
	}
	staging := filepath.Join(string(c), "staging")
	if err := errors.Join(
		os.RemoveAll(staging),
		os.CopyFS(staging, os.DirFS(installed)),
		os.MkdirAll(filepath.Dir(target), 0o755),
		os.MkdirAll(filepath.Dir(c.provenanceFile(provider)), 0o755),
		renameio.WriteFile(c.provenanceFile(provider), known, 0o644),
	); err != nil {
		return err
	}
	return os.Rename(staging, target)
}
