package main

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/tools"
	"github.com/loam-iac/loam/internal/execution/tools/toolstest"
)

var published = slices.DeleteFunc(slices.Clone(catalog), func(t tool) bool { return t.release == nil })

// setUp publishes the catalog, and returns an installer that finds nothing on PATH.
func setUp(t *testing.T) (in installer, server *toolstest.Server, downloads int) {
	server = toolstest.NewServer(t)
	t.Setenv("PATH", t.TempDir())
	in = installer{
		dir: t.TempDir(), platform: tools.Platform{OS: "linux", Arch: "amd64"}, log: io.Discard,
		client: tools.Client{Mirror: server.URL, Keys: server.Keys},
	}

	contents := map[tools.Release]map[string]string{}
	for _, tool := range published {
		r := tool.release(tool.version, in.platform)
		if contents[r] == nil {
			contents[r] = map[string]string{}
		}
		for _, program := range tool.programs {
			contents[r][path.Join(path.Dir(r.Program), program)] = program
		}
		if tool.provider != "" {
			contents[r][tool.conda+"_v"+tool.version] = tool.provider
		}
	}
	for r, files := range contents {
		server.Publish(tools.Release{URL: r.URL, Checksums: r.Checksums, Signature: r.Signature}, files)
		downloads += 2
		if r.Signature != "" {
			downloads++
		}
	}
	return in, server, downloads
}

func only(t *testing.T, names ...string) []tool {
	tools, err := selectTools(names)
	require.NoError(t, err)
	return tools
}

func TestDownloadsTheCatalogOnce(t *testing.T) {
	in, server, downloads := setUp(t)
	for _, requests := range []int{downloads, 0} {
		require.NoError(t, in.installAll(t.Context(), published))
		require.Len(t, server.Requests(), requests)
	}
	for _, tool := range published {
		for _, program := range tool.programs {
			info, err := os.Stat(filepath.Join(in.dir, "bin", program))
			require.NoError(t, err)
			require.EqualValues(t, len(program), info.Size())
			require.NotZero(t, info.Mode()&0o100, program)
		}
	}
	providers, err := filepath.Glob(filepath.Join(in.dir, "providers/registry.*/hashicorp/random/*/linux_amd64/terraform-provider-random_v*"))
	require.NoError(t, err)
	require.Len(t, providers, 2)
}

func TestTakesOnlyAUsableVersionFromPath(t *testing.T) {
	in, _, _ := setUp(t)
	for program, says := range map[string]string{"kubectl": "Client Version: v1.35.2", "tofu": "OpenTofu v1.6.0"} {
		require.NoError(t, os.WriteFile(filepath.Join(os.Getenv("PATH"), program), []byte("#!/bin/sh\necho "+says), 0o755))
	}
	require.NoError(t, in.installAll(t.Context(), only(t, "kubectl", "tofu")))
	for program, under := range map[string]string{"kubectl": os.Getenv("PATH"), "tofu": in.dir} {
		target, err := os.Readlink(filepath.Join(in.dir, "bin", program))
		require.NoError(t, err)
		require.True(t, strings.HasPrefix(target, under), target)
	}
}
