package engine

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

const lockFileName = ".terraform.lock.hcl"

// lockFile is a root module's choice of provider versions.
type lockFile struct {
	Providers []lockedProvider `hcl:"provider,block"`
}

type lockedProvider struct {
	Address     string   `hcl:"address,label"`
	Version     string   `hcl:"version"`
	Constraints *string  `hcl:"constraints"`
	Hashes      []string `hcl:"hashes,optional"`
}

// readLockFile returns an empty lockFile for one that is missing or malformed. The engine reports the latter.
func readLockFile(moduleDir string) lockFile {
	text, _ := os.ReadFile(filepath.Join(moduleDir, lockFileName))
	var lock lockFile
	file, diags := hclsyntax.ParseConfig(text, lockFileName, hcl.InitialPos)
	if diags.HasErrors() || gohcl.DecodeBody(file.Body, nil, &lock).HasErrors() {
		return lockFile{}
	}
	lock.Providers = slices.DeleteFunc(lock.Providers, func(p lockedProvider) bool { return !filepath.IsLocal(p.packageDir()) })
	return lock
}

// Provider is one release of a provider.
type Provider struct{ Address, Version string }

func (p Provider) String() string { return p.Address + " " + p.Version }

// LockedProviders returns the providers that "init" chose, or will have to.
func LockedProviders(moduleDir string) (providers []Provider) {
	for _, p := range readLockFile(moduleDir).Providers {
		providers = append(providers, Provider{Address: p.Address, Version: p.Version})
	}
	return providers
}

func (l lockFile) write(moduleDir string) error {
	file := hclwrite.NewEmptyFile()
	for _, p := range l.Providers {
		block := gohcl.EncodeAsBlock(p, "provider")
		if len(p.Hashes) == 0 {
			block.Body().RemoveAttribute("hashes") // The engines refuse a null or an empty list.
		}
		file.Body().AppendBlock(block)
	}
	return os.WriteFile(filepath.Join(moduleDir, lockFileName), file.Bytes(), 0o644)
}

// packageDir is where the unpacked package is, within a mirror or .terraform/providers.
func (p lockedProvider) packageDir() string {
	return filepath.Join(p.Address, p.Version, runtime.GOOS+"_"+runtime.GOARCH)
}

func (p lockedProvider) installedDir(moduleDir string) string {
	return filepath.Join(moduleDir, ".terraform", "providers", p.packageDir())
}

// zipHashes are the checksums of the release's archives, for all platforms.
func (p lockedProvider) zipHashes() []string {
	return slices.DeleteFunc(slices.Clone(p.Hashes), func(hash string) bool { return !strings.HasPrefix(hash, "zh:") })
}
