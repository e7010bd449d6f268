package runner

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/engine"
	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// applyToGate starts an apply, and returns when it is held at the gate.
func applyToGate(ctx context.Context, t *testing.T, e EngineRequest, spec Spec) (*testRun, <-chan error) {
	gate := runnertest.NewGate(t)
	run := newTestRun(t, testHost(t), spec, files{"main.tf": gate.Apply()})
	run.mustPlan(PlanRequest{Engine: e})
	done := make(chan error, 1)
	go func() {
		_, err := run.Apply(ctx, run.applyRequest(nil))
		done <- err
	}()
	gate.Reached(t)
	return run, done
}

func TestInterruptedApplyHandsOnItsState(t *testing.T) {
	bothEngines(t, func(t *testing.T, e EngineRequest) {
		ctx, interrupt := context.WithCancel(t.Context())
		run, done := applyToGate(ctx, t, e, Spec{})
		interrupt()
		require.ErrorContains(t, <-done, "apply failed")
		require.ElementsMatch(t, []string{"terraform_data.first", "terraform_data.held"}, runnertest.Resources(t, run.lastState()))
	})
}

func TestKilledApplyHasReportedItsResources(t *testing.T) {
	t.Parallel()
	kill := make(chan struct{})
	run, done := applyToGate(t.Context(), t, tofu, Spec{Kill: kill})
	close(kill)
	require.ErrorIs(t, <-done, engine.ErrKilled)
	require.Len(t, run.progress, 3)
	require.Equal(t, agentproto.Completed, run.progress[1].Stage)
	require.NotEmpty(t, run.progress[1].ID)
	require.Equal(t, agentproto.ResourceProgress{Address: "terraform_data.held", Action: "create", Stage: agentproto.Started},
		run.progress[2])
}

func TestSalvageStopsTheEngineAndReadsItsState(t *testing.T) {
	bothEngines(t, func(t *testing.T, e EngineRequest) {
		run, done := applyToGate(t.Context(), t, e, Spec{})
		remains, err := Salvage(t.Context(), string(run.dir))
		require.NoError(t, err)
		require.Error(t, <-done)
		require.Equal(t, run.lastState(), remains.State)
		require.Equal(t, run.progress, remains.Progress)
	})
}

func TestFailedApplyKeepsWhatWasMade(t *testing.T) {
	bothEngines(t, func(t *testing.T, e EngineRequest) {
		run := newTestRun(t, testHost(t), Spec{}, files{"main.tf": `
resource "terraform_data" "made" {}
resource "local_file" "fails" {
  filename = "/dev/null/x"
  content  = terraform_data.made.id
}`})
		run.mustPlan(PlanRequest{Engine: e})
		changes, err := run.Apply(t.Context(), run.applyRequest(nil))
		require.ErrorContains(t, err, `on main.tf line 3, in resource "local_file" "fails"`)
		require.ErrorContains(t, err, "not a directory")
		require.Equal(t, loamapi.Changes{Add: 1}, changes)
		require.Equal(t, []string{"terraform_data.made"}, runnertest.Resources(t, run.lastState()))
	})
}

func TestStateThatNoFileTakesIsHandedOn(t *testing.T) {
	bothEngines(t, func(t *testing.T, e EngineRequest) {
		first := newTestRun(t, testHost(t), Spec{}, files{"main.tf": `resource "terraform_data" "old" {}`})
		first.mustPlan(PlanRequest{Engine: e})
		first.mustApply(nil)
		run := newTestRun(t, testHost(t), Spec{}, files{"main.tf": `resource "terraform_data" "new" { input = sensitive("hush") }`})
		run.mustPlan(PlanRequest{Engine: e, State: first.lastState()})
		// As on a full disk, the engine can write neither its state nor its spare.
		require.NoError(t, os.Mkdir(run.dir.state(run.manifest.Workspace)+".backup", 0o700))
		require.NoError(t, os.Symlink(os.DevNull, filepath.Join(run.moduleDir(), erroredState)))
		_, err := run.Apply(t.Context(), run.applyRequest(first.lastState()))
		require.ErrorContains(t, err, "Failed to save state")
		require.Contains(t, runnertest.Resources(t, run.lastState()), "terraform_data.new")
		require.NotContains(t, run.logged.String()+err.Error(), "hush")

		remains, err := Salvage(t.Context(), string(run.dir))
		require.NoError(t, err)
		require.Equal(t, run.lastState(), remains.State)
	})
}

func TestHalfADumpedStateIsNeitherUsedNorShown(t *testing.T) {
	var report messages
	text, _ := report.read([]byte(`{"@level":"info","@message":"Emergency state dump","state":{"password":"hush","resou`),
		newMasker(nil, nil))
	require.Nil(t, report.dumped)
	require.NotContains(t, text+report.diagnostics(), "hush")
	require.Contains(t, report.diagnostics(), "disk may be full")
}

func TestPartialStateIsNeverHandedOn(t *testing.T) {
	dir, m := layout(t.TempDir()), manifest{Workspace: "default", StateDigest: digest(nil)}
	save := func(path, content string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	salvaged := func() string {
		state, err := (&stateWatcher{dir: dir, manifest: m, lastDigest: m.StateDigest}).final(nil)
		require.NoError(t, err)
		return string(state)
	}
	watcher := &stateWatcher{dir: dir, manifest: m, lastDigest: m.StateDigest}
	save(dir.state("default"), "")
	require.Nil(t, watcher.poll())
	save(dir.state("default"), `{"serial":1}`)
	require.Equal(t, `{"serial":1}`, string(watcher.poll()))
	require.Nil(t, watcher.poll())
	save(dir.state("default"), `{"serial":2,"resou`)
	require.Nil(t, watcher.poll())
	require.Equal(t, `{"serial":1}`, salvaged())

	save(filepath.Join(dir.module(m), erroredState), `{"serial":3}`)
	require.Equal(t, `{"serial":3}`, salvaged())
}
