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
func (in installer) fromRelease(ctx context.Context, r tools.Release) (string, error) {
	packages := filepath.Join(in.dir, "pkg")
	dir := filepath.Join(packages, fmt.Sprintf("%s-%.4x", path.Base(r.URL), sha256.Sum256([]byte(r.URL))))
	return filepath.Join(dir, path.Dir(r.Program)), tools.Cache(packages).Fill(ctx, dir, func(scratch string) (string, error) {
		return in.client.Unpack(ctx, r, scratch)
	})
}
