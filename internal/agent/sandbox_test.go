package agent

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/execution/sandbox"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

func agentOn(t *testing.T, kernel sandbox.Support, policy *sandbox.Policy) *agent {
	config := Config{DataDir: t.TempDir(), Host: runner.Host{Sandbox: policy}}
	return &agent{Config: config, kernel: kernel, log: slog.New(slog.DiscardHandler)}
}

func TestAnAgentThatCannotSandboxDoesNotStart(t *testing.T) {
	require.ErrorContains(t, agentOn(t, sandbox.Unsupported, &sandbox.Policy{}).checkSandbox(), "--sandbox=off")
	for want, a := range map[agentproto.Sandbox]*agent{
		agentproto.SandboxOff:     agentOn(t, sandbox.Unsupported, nil),
		agentproto.SandboxPartial: agentOn(t, sandbox.Full-1, &sandbox.Policy{}),
		agentproto.SandboxOn:      agentOn(t, sandbox.Full, &sandbox.Policy{}),
	} {
		require.NoError(t, a.checkSandbox())
		require.Equal(t, want, a.sandboxLevel())
	}
}

func TestOnlyWhatRunsLeaveIsDeleted(t *testing.T) {
	scratch := t.TempDir()
	a, file := agentOn(t, sandbox.Full, &sandbox.Policy{Scratch: []string{scratch}}), filepath.Join(scratch, "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	require.ErrorContains(t, a.checkSandbox(), "it must be empty at first; it holds file")

	require.NoError(t, os.Remove(file))
	require.NoError(t, a.checkSandbox())
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	require.NoError(t, a.checkSandbox(), "a restart finds what the last run left")
	require.NoError(t, a.emptyScratch())
	require.NoFileExists(t, file)

	a.Host.Sandbox.Hidden = []string{scratch}
	require.ErrorContains(t, a.checkSandbox(), "holds the agent's own files")
}

func TestARunCannotLeaveTheCacheUnusable(t *testing.T) {
	a := agentOn(t, sandbox.Full, &sandbox.Policy{})
	a.Host.ProviderCache = t.TempDir()
	program := filepath.Join(a.Host.ProviderCache, "packages", "provider")
	require.NoError(t, os.Mkdir(filepath.Dir(program), 0o755))
	require.NoError(t, os.WriteFile(program, nil, 0o755))
	spoilt := []string{program, filepath.Dir(program), a.DataDir}
	for _, name := range spoilt {
		require.NoError(t, os.Chmod(name, 0))
	}
	a.restoreModes()
	for _, name := range spoilt {
		info, err := os.Stat(name)
		require.NoError(t, err)
		require.EqualValues(t, 0o700, info.Mode().Perm(), name)
	}
}
