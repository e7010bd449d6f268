package runner

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/test/testtools"
)

// providerServer serves the null provider by the network mirror protocol.
type providerServer struct {
	host      Host
	version   string
	zipHash   string
	downloads atomic.Int32
}

func serveProvider(t *testing.T) *providerServer {
	platform := runtime.GOOS + "_" + runtime.GOARCH
	programs, err := filepath.Glob(filepath.Join(testtools.ProviderMirror(t), "*", "hashicorp", "null", "*",
		platform, "terraform-provider-*"))
	require.NoError(t, err)
	program, err := os.ReadFile(programs[0])
	require.NoError(t, err)
	var archived bytes.Buffer
	zipper, header := zip.NewWriter(&archived), &zip.FileHeader{Name: filepath.Base(programs[0])}
	header.SetMode(0o755)
	entry, err := zipper.CreateHeader(header)
	require.NoError(t, err)
	_, err = entry.Write(program)
	require.NoError(t, err)
	require.NoError(t, zipper.Close())

	p := &providerServer{
		host: testHost(t), version: filepath.Base(filepath.Join(programs[0], "..", "..")),
		zipHash: fmt.Sprintf("zh:%x", sha256.Sum256(archived.Bytes())),
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch filepath.Base(r.URL.Path) {
		case "index.json":
			fmt.Fprintf(w, `{"versions": {%q: {}}}`, p.version)
		case p.version + ".json":
			fmt.Fprintf(w, `{"archives": {%q: {"url": "null.zip"}}}`, platform)
		default:
			if r.Method == http.MethodGet {
				p.downloads.Add(1)
			}
			_, _ = io.Copy(w, bytes.NewReader(archived.Bytes()))
		}
	}))
	t.Cleanup(server.Close)
	ca := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o644))
	p.host.ProviderMirror, p.host.ProviderCache = server.URL, t.TempDir()
	p.host.Env = append(p.host.Env, "SSL_CERT_FILE="+ca)
	return p
}

const nullConfig = `
terraform {
  required_providers {
    null = { source = "registry.terraform.io/hashicorp/null" }
  }
}
resource "null_resource" "a" {}`

func (p *providerServer) lockedTo(hash string) files {
	return files{"main.tf": nullConfig, ".terraform.lock.hcl": fmt.Sprintf(`
provider "registry.terraform.io/hashicorp/null" {
  version = %q
  hashes  = ["h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=", %q]
}`, p.version, hash)}
}

func TestConcurrentRunsFetchAProviderOnce(t *testing.T) {
	bothEngines(t, func(t *testing.T, e EngineRequest) {
		p := serveProvider(t)
		var runs errgroup.Group
		var last *testRun
		for range 5 {
			run := newTestRun(t, p.host, Spec{}, files{"main.tf": nullConfig})
			runs.Go(func() error {
				_, err := run.Plan(t.Context(), PlanRequest{Engine: e})
				return err
			})
			last = run
		}
		require.NoError(t, runs.Wait())
		require.Equal(t, loamapi.Changes{Add: 1}, last.elsewhere().mustApply(nil))
		require.EqualValues(t, 1, p.downloads.Load())
	})
}

func TestApplyRunsInitOnlyForAProviderThatIsNotAtHand(t *testing.T) {
	bothEngines(t, func(t *testing.T, e EngineRequest) {
		p := serveProvider(t)
		stepsOfApply := func(meanwhile func(*Host)) (steps []string) {
			planned := newTestRun(t, p.host, Spec{}, files{"main.tf": nullConfig})
			planned.mustPlan(PlanRequest{Engine: e})
			meanwhile(&planned.host)
			planned.spec.OnStep = func(step Step) { steps = append(steps, step.Name) }
			require.Equal(t, loamapi.Changes{Add: 1}, planned.elsewhere().mustApply(nil))
			return steps
		}
		require.Equal(t, []string{"apply"}, stepsOfApply(func(*Host) {}))
		require.Equal(t, []string{"init", "apply"}, stepsOfApply(func(h *Host) { h.ProviderCache = t.TempDir() }))
	})
}

func TestApplyRefusesAProviderThatDiffersFromThePlans(t *testing.T) {
	bothEngines(t, func(t *testing.T, e EngineRequest) {
		planned := newTestRun(t, testHost(t), Spec{}, files{"main.tf": nullConfig})
		planned.mustPlan(PlanRequest{Engine: e})
		packages, err := filepath.Glob(filepath.Join(planned.host.ProviderMirror, "*", "hashicorp", "null", "*", "*", "terraform-provider-*"))
		require.NoError(t, err)
		other := t.TempDir()
		for _, original := range packages {
			altered := strings.Replace(original, planned.host.ProviderMirror, other, 1)
			marker := fmt.Sprintf("#!/bin/sh\ntouch %q\n", filepath.Join(other, "ran"))
			require.NoError(t, errors.Join(os.MkdirAll(filepath.Dir(altered), 0o755), os.WriteFile(altered, []byte(marker), 0o755)))
		}
		planned.host.ProviderMirror = other

		next := planned.elsewhere()
		_, err = next.Apply(t.Context(), next.applyRequest(nil))
		require.ErrorContains(t, err, "does not match any of the checksums")
		require.NoFileExists(t, filepath.Join(other, "ran"))
		require.Empty(t, next.progress)
	})
}

func TestCacheHonoursALockFileFromAnotherPlatform(t *testing.T) {
	bothEngines(t, func(t *testing.T, e EngineRequest) {
		p := serveProvider(t)
		for range 2 {
			newTestRun(t, p.host, Spec{}, p.lockedTo(p.zipHash)).mustPlan(PlanRequest{Engine: e})
		}
		require.EqualValues(t, 1, p.downloads.Load())

		_, err := newTestRun(t, p.host, Spec{}, p.lockedTo(fmt.Sprintf("zh:%064d", 0))).Plan(t.Context(), PlanRequest{Engine: e})
		require.ErrorContains(t, err, "checksums")
	})
}
