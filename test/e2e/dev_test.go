package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/agent/agenttest"
	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/operator/operatortest"
)

// ownShell starts an environment for one test alone.
func ownShell(t *testing.T, dir string, flags ...string) *shell {
	dev, err := startDev(bareShell(t).env, dir, flags...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, dev.stop(), dev.output()) })
	return dev.shell(t)
}

func (s *shell) awaitOutput(text string) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) { assert.Contains(c, s.dev.output(), text) })
}

func TestRestartKeepsEverything(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "it's $here")
	s := ownShell(t, dir, "--demo")
	s.awaitOutput("keeps running")
	greeting := s.run("cat", filepath.Join(dir, "demo", "hello.txt"))
	require.Contains(t, s.dev.output(), "message = "+greeting)
	require.NotContains(t, s.dev.output(), "correct-horse")
	run, state := s.get("module/hello", ".status.run.id"), agenttest.OpenWorkspace(t, s.api(), "hello").State()

	// Stopping waits for an apply, and leaves no process behind.
	gate := runnertest.NewGate(t)
	slowRun := agenttest.NewWorkspace(t, s.api(), "slow", "", gate.Apply()).Run()
	gate.Reached(t)
	processes := runnertest.Tree(t, s.dev.pid)
	require.NoError(t, syscall.Kill(s.dev.pid, syscall.SIGINT))
	s.awaitOutput("Waiting for running jobs")
	gate.Open(t)
	<-s.dev.exited
	require.NoFileExists(t, filepath.Join(dir, "env"))
	for _, pid := range processes {
		require.False(t, runnertest.Alive(t, pid))
	}

	// The shell of the first start goes on working.
	ownShell(t, dir, "--demo").awaitOutput("message = " + greeting)
	agenttest.OpenWorkspace(t, s.api(), "slow").Await(slowRun, tfe.RunApplied)
	s.run("kubectl", "delete", "configmap/hello-module-outputs")
	s.wait("configmap/hello-module-outputs", "create")
	hello := agenttest.OpenWorkspace(t, s.api(), "hello")
	require.Equal(t, state, hello.State())
	runs, err := s.api().Runs.List(t.Context(), hello.ID, nil)
	require.NoError(t, err)
	require.Len(t, runs.Items, 1)
	require.Equal(t, run, runs.Items[0].ID)
}

func TestExistingCluster(t *testing.T) {
	t.Parallel()
	dir, kubeconfig := filepath.Join(t.TempDir(), "dev"), filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, operatortest.BareCluster(t).KubeConfig, 0o600))
	outside := bareShell(t).with("KUBECONFIG=" + kubeconfig)
	outside.run("kubectl", "create", "secret", "generic", "tfc-operator", "--from-literal=token=theirs")
	require.Contains(t, outside.fail("loam", "dev", "--dir", dir, "--kubeconfig", kubeconfig), "another operator may be at work")
	outside.run("kubectl", "delete", "secret/tfc-operator")

	s := ownShell(t, dir, "--kubeconfig", kubeconfig)
	require.Equal(t, kubeconfig, s.getenv("KUBECONFIG"))
	require.NoDirExists(t, filepath.Join(dir, "etcd"))
	s.apply(manifest("Workspace", "there", "name: there"))
	s.wait("workspace/there", "condition=Ready")
}
