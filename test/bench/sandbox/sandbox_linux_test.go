//go:build bench

// Package sandbox measures what the sandbox adds to a job.
package sandbox

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/engine"
	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/execution/sandbox"
	"github.com/loam-iac/loam/test/testtools"
)

const (
	pairs   = 101
	allowed = 20 * time.Millisecond
)

// BenchmarkSandbox plans as an agent's worker does, with the sandbox and without it in turns. A plan has more engine commands
// than an apply. It has no provider, whose start would only add noise.
func BenchmarkSandbox(b *testing.B) {
	testtools.Program(b, "tofu")
	require.NoError(b, sandbox.AdoptOrphans())
	plain := runner.Host{
		Engines: engine.Locations{Path: testtools.BinDir()}, ProviderMirror: testtools.ProviderMirror(b),
		Env: []string{"PATH=" + os.Getenv("PATH")},
	}
	sandboxed, data := plain, b.TempDir()
	sandboxed.Sandbox = &sandbox.Policy{Read: sandbox.MachinePaths(plain.Env), Hidden: []string{data}}

	job, added := medians(func() { plan(b, plain, data) }, func() { plan(b, sandboxed, data) })
	_, addedToStart := medians(
		func() { require.NoError(b, exec.Command("true").Run()) },
		func() { require.NoError(b, sandboxed.Sandbox.Run(exec.Command("true"))) },
	)
	b.ReportMetric(job.Seconds()*1000, "ms/job")
	b.ReportMetric(added.Seconds()*1000, "added-ms/job")
	b.ReportMetric(addedToStart.Seconds()*1000, "added-ms/program")
	require.LessOrEqual(b, added, allowed)
}

// medians returns the time of the first function, and how much longer the second took than the first beside it.
func medians(first, second func()) (base, added time.Duration) {
	timed := func(work func()) time.Duration {
		start := time.Now()
		work()
		return time.Since(start)
	}
	var bases, differences []time.Duration
	for range pairs {
		took := timed(first)
		bases = append(bases, took)
		differences = append(differences, timed(second)-took)
	}
	slices.Sort(bases)
	slices.Sort(differences)
	return bases[pairs/2], differences[pairs/2]
}

func plan(b *testing.B, host runner.Host, data string) {
	dir := filepath.Join(data, "run")
	defer os.RemoveAll(dir)
	run, err := runner.New(host, runner.Spec{Dir: dir, Log: io.Discard})
	require.NoError(b, err)
	defer run.Close()
	require.NoError(b, os.WriteFile(filepath.Join(run.ConfigDir(), "main.tf"), []byte(`resource "terraform_data" "one" {}`), 0o600))
	require.NoError(b, run.Confined(func() error {
		_, err := run.Plan(b.Context(), runner.PlanRequest{Engine: runner.EngineRequest{Name: engine.Tofu, Version: "latest"}})
		return err
	}))
	require.NoError(b, run.Confined(func() error { return run.WriteBundle(io.Discard) }))
}
