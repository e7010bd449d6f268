package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"

	"github.com/loam-iac/loam/internal/execution/tools"
)

// fromRelease downloads, verifies and unpacks a release, once for all the tools in it.
func (in installer) fromRelease(ctx context.Context, r release) (string, error) {
	packages := filepath.Join(in.dir, "pkg")
	dir := filepath.Join(packages, fmt.Sprintf("%s-%.4x", path.Base(r.url), sha256.Sum256([]byte(r.url))))
	return filepath.Join(dir, r.binDir), tools.Cache(packages).Fill(ctx, dir, func(scratch string) (string, error) {
		return in.client.Unpack(ctx, tools.Release{URL: r.url, Checksums: r.checksums}, scratch)
	})
}

// published takes a release's place from loam's own installer.
func published(locate func(string, tools.Platform) tools.Release) func(string, tools.Platform) (release, error) {
	return func(version string, p tools.Platform) (release, error) {
		r := locate(version, p)
		return release{r.URL, r.Checksums, path.Dir(r.Program)}, nil
	}
}
