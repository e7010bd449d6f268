package main

import (
	"archive/tar"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/loam-iac/loam/internal/format/archive"
)

// user is the one in the chart's security context.
const user = 65532

// image writes an OCI archive of three layers, from what changes least to what changes most: Debian, the tools, and loam.
func (r *release) image() error {
	if err := execute(nil, "sh", "hack/dist/base.sh", r.scratch); err != nil {
		return err
	}
	built, err := r.build("linux/" + runtime.GOARCH)
	if err != nil {
		return err
	}
	for layer, programs := range map[string][]string{
		"tools": {filepath.Join(r.tools, "tofu"), filepath.Join(r.tools, "tflint"), filepath.Join(r.tools, "trivy")},
		"own":   {filepath.Join(built, "loam")},
	} {
		for _, program := range programs {
			if err := copyFile(program, filepath.Join(r.scratch, layer, "usr/local/bin", filepath.Base(program)), 0o755); err != nil {
				return err
			}
		}
	}
	image, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON),
		&v1.ConfigFile{
			OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
			Config: v1.Config{
				Entrypoint: []string{"loam"}, User: fmt.Sprintf("%d:%[1]d", user), WorkingDir: "/home/loam",
				Env:    []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=/home/loam"},
				Labels: map[string]string{"org.opencontainers.image.version": r.version},
			},
		})
	for _, name := range []string{"root", "tools", "own"} {
		if err == nil {
			image, err = addLayer(image, filepath.Join(r.scratch, name))
		}
	}
	if err != nil {
		return err
	}
	return r.writeImage(image)
}

func addLayer(image v1.Image, dir string) (v1.Image, error) {
	if err := writeTar(dir+".tar", dir); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromFile(dir+".tar", tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

func (r *release) writeImage(image v1.Image) error {
	dir := filepath.Join(r.scratch, "oci")
	index, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	names := map[string]string{"org.opencontainers.image.ref.name": r.tag(), "io.containerd.image.name": "docker.io/library/loam:" + r.tag()}
	if err := index.AppendImage(image, layout.WithAnnotations(names),
		layout.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH})); err != nil {
		return err
	}
	return writeTar(filepath.Join(r.out, fmt.Sprintf("loam_%s_linux_%s.oci.tar", r.tag(), runtime.GOARCH)), dir)
}

// writeTar gives everything to root, but for loam's home, and keeps links as they are.
func writeTar(path, dir string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	entries := tar.NewWriter(file)
	err = archive.WriteDir(entries, dir, func(string) bool { return false }, func(header *tar.Header) bool {
		header.ModTime = time.Time{}
		switch header.Name {
		case "tmp", "var/tmp":
			header.Mode = 0o1777
		case "home/loam":
			header.Uid, header.Gid = user, user
		}
		return true
	})
	return errors.Join(err, entries.Close(), file.Close())
}
