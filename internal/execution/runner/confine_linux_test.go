package runner

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/sandbox"
	"github.com/loam-iac/loam/internal/protocol/check"
)

func TestASandboxedRunCannotChooseWhatTheCacheHolds(t *testing.T) {
	t.Parallel()
	const config = `resource "null_resource" "one" {}`
	for _, sandboxed := range []bool{false, true} {
		p := serveProvider(t)
		if sandboxed {
			p.host.Sandbox = &sandbox.Policy{Read: sandbox.MachinePaths(p.host.Env)}
		}
		start := func(spec Spec, config files) *testRun {
			spec.PrivateDir = t.TempDir()
			run := newTestRun(t, p.host, spec, config)
			t.Cleanup(func() { require.NoError(t, run.Close()) })
			return run
		}
		intruder := start(Spec{Env: []Variable{{Key: "TF_CLI_ARGS_init", Value: "-plugin-dir=own"}}}, files{"main.tf": config})
		packed := "own/registry.opentofu.org/hashicorp/null/terraform-provider-null_" + p.version + "_" + runtime.GOOS + "_" + runtime.GOARCH
		writeZip(t, filepath.Join(intruder.ConfigDir(), packed+".zip"), "terraform-provider-null", "#!/bin/sh\nexit 1\n")
		require.NoError(t, intruder.Confined(func() error { return intruder.Init(t.Context(), PlanRequest{Engine: tofu}) }))

		victim := start(Spec{}, files{"main.tf": config})
		err := victim.Confined(func() error {
			_, err := victim.Plan(t.Context(), PlanRequest{Engine: tofu})
			return err
		})
		if sandboxed {
			require.NoError(t, err)
			require.EqualValues(t, 1, p.downloads.Load(), "the cache was filled once, and then used")
		} else {
			require.Error(t, err, "the victim got the intruder's provider")
		}
	}
}

func writeZip(t *testing.T, path, name, content string) {
	var packed bytes.Buffer
	files, header := zip.NewWriter(&packed), &zip.FileHeader{Name: name}
	header.SetMode(0o755)
	entry, err := files.CreateHeader(header)
	require.NoError(t, err)
	_, err = io.WriteString(entry, content)
	require.NoError(t, errors.Join(err, files.Close(), os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, packed.Bytes(), 0o600)))
}

func TestTheChecksProgramsWorkInTheSandbox(t *testing.T) {
	t.Parallel()
	host := testHost(t)
	host.Sandbox = &sandbox.Policy{Read: sandbox.MachinePaths(host.Env)}
	run := newTestRun(t, host, Spec{PrivateDir: t.TempDir()}, files{"main.tf": `variable "unused" { default = 1 }`})
	defer run.Close()
	sets := []check.Set{{Name: "set", Inherited: true, Settings: check.Settings{Lint: &check.Lint{}, Security: &check.Security{}}}}
	var plan *Plan
	require.NoError(t, run.Confined(func() (err error) {
		plan, err = run.Plan(t.Context(), PlanRequest{Engine: tofu, Checks: sets})
		return err
	}))
	lint, security := plan.Report.Results[0], plan.Report.Results[1]
	require.NotEmpty(t, lint.Findings, lint.Reason)
	require.Equal(t, check.Passed, security.Status, security.Reason)
}

func TestAVariableIsComputedUnderLimitsInTheSandbox(t *testing.T) {
	t.Parallel()
	host := testHost(t)
	host.Sandbox = &sandbox.Policy{Read: sandbox.MachinePaths(host.Env)}
	run := newTestRun(t, host, Spec{}, files{"main.tf": `variable "greedy" {}`})
	defer run.Close()
	doubling := strings.Repeat(`[for s in `, 40) + `["text"]` + strings.Repeat(` : "${s}${s}"]`, 40)
	err := run.Confined(func() error {
		return run.Init(t.Context(), PlanRequest{Engine: tofu, Variables: []Variable{{Key: "greedy", Value: doubling, HCL: true}}})
	})
	require.ErrorContains(t, err, `variable "greedy": the value cannot be computed: its evaluation was stopped at the limit of`)
}
