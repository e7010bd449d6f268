package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/archive"
)

// releaseServer stands in for every host of the catalog, on loopback.
type releaseServer struct {
	*httptest.Server
	files    map[string][]byte
	requests atomic.Int32
}

func (s *releaseServer) RoundTrip(req *http.Request) (*http.Response, error) {
	local := req.Clone(req.Context())
	local.URL.Scheme, local.URL.Host = "http", s.Listener.Addr().String()
	return s.Client().Transport.RoundTrip(local)
}

// setUp publishes the whole catalog, and returns an installer that finds nothing on PATH.
func setUp(t *testing.T) (installer, *releaseServer) {
	s := &releaseServer{files: map[string][]byte{}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if content, ok := s.files["https://"+r.Host+r.URL.Path]; ok {
			_, _ = w.Write(content)
			return
		}
		http.NotFound(w, r)
	}))
	t.Cleanup(s.Close)
	t.Setenv("PATH", t.TempDir())
	in := installer{dir: t.TempDir(), platform: platform{"linux", "amd64"}, client: &http.Client{Transport: s}, log: io.Discard}

	contents := map[release][]string{}
	for _, tool := range catalog {
		r, err := tool.release(tool.version, in.platform)
		require.NoError(t, err)
		contents[r] = append(contents[r], tool.programs...)
		if tool.provider != "" {
			contents[r] = []string{tool.conda + "_v" + tool.version}
		}
	}
	for r, programs := range contents {
		content := build(t, r, programs)
		s.files[r.url] = content
		switch path.Ext(r.checksums) {
		case ".sha512":
			s.files[r.checksums] = fmt.Appendf(nil, "%x  /%s\n", sha512.Sum512(content), path.Base(r.url))
		case ".sha256":
			s.files[r.checksums] = fmt.Appendf(nil, "%x", sha256.Sum256(content))
		default:
			s.files[r.checksums] = fmt.Appendf(nil, "%x  other.zip\n%x  %s\n", sha256.Sum256(nil), sha256.Sum256(content), path.Base(r.url))
		}
	}
	return in, s
}

func build(t *testing.T, r release, programs []string) []byte {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, r.binDir), 0o755))
	for _, program := range programs {
		require.NoError(t, os.WriteFile(filepath.Join(dir, r.binDir, program), []byte(program), 0o755))
	}
	var out bytes.Buffer
	switch path.Ext(r.url) {
	case ".gz":
		require.NoError(t, archive.Tar(&out, dir, func(string) bool { return false }))
	case ".zip":
		w := zip.NewWriter(&out)
		require.NoError(t, w.AddFS(os.DirFS(dir)))
		require.NoError(t, w.Close())
	default:
		out.WriteString(programs[0])
	}
	return out.Bytes()
}

func only(t *testing.T, names ...string) []tool {
	tools, err := selectTools(names)
	require.NoError(t, err)
	return tools
}

func TestDownloadsTheCatalogOnce(t *testing.T) {
	in, server := setUp(t)
	for range 2 {
		require.NoError(t, in.installAll(t.Context(), catalog))
		require.EqualValues(t, len(server.files), server.requests.Load())
	}
	for _, tool := range catalog {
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

func TestRefusesAnUnverifiedDownload(t *testing.T) {
	for want, spoil := range map[string]func(map[string][]byte, release){
		"has the checksum":    func(files map[string][]byte, r release) { files[r.url] = []byte("damaged") },
		"has no checksum for": func(files map[string][]byte, r release) { files[r.checksums] = []byte("00  other.zip\n") },
		"404":                 func(files map[string][]byte, r release) { delete(files, r.checksums) },
	} {
		in, server := setUp(t)
		tofu := only(t, "tofu")
		r, err := tofu[0].release(tofu[0].version, in.platform)
		require.NoError(t, err)
		spoil(server.files, r)
		require.ErrorContains(t, in.installAll(t.Context(), tofu), want)
		require.NoFileExists(t, filepath.Join(in.dir, "bin", "tofu"))
	}
}

func TestTakesOnlyAUsableVersionFromPath(t *testing.T) {
	in, _ := setUp(t)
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
