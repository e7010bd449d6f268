package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/operator/operatortest"
)

// startServer runs "loam server", and returns once it answers.
func startServer(s *shell, dir, address string, flags ...string) (server *exec.Cmd, output string) {
	file, err := os.CreateTemp(s.t.TempDir(), "")
	require.NoError(s.t, err)
	defer file.Close()
	server = exec.Command(loamBinary(), append([]string{"server", "--data-dir", dir, "--listen", address}, flags...)...)
	server.Env, server.Stdout, server.Stderr = append(slices.Clone(s.env), "LOAM_ORGANIZATION=acme"), file, file
	require.NoError(s.t, server.Start())
	s.t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		_ = server.Wait()
	})
	s.eventually(func(c *assert.CollectT) {
		text, _ := os.ReadFile(file.Name())
		output = string(text)
		require.Contains(c, output, "msg=Serving")
	})
	return server, output
}

func TestServerAloneWithItsRunCommands(t *testing.T) {
	t.Parallel()
	dir, address, module, gate := t.TempDir(), operatortest.FreeAddress(t), t.TempDir(), runnertest.NewGate(t)
	server, output := startServer(bareShell(t), dir, address, "--agents", "1")
	token := regexp.MustCompile(`loam_\w+`).FindString(output)
	untrusting := bareShell(t).with("TFE_ADDRESS=https://"+address+"/", "TFE_TOKEN="+token+"\r\n")
	require.Contains(t, untrusting.fail("loam", "run", "list"), "set SSL_CERT_FILE")
	require.Contains(t, bareShell(t).fail("loam", "run", "list"), "set TFE_ADDRESS")
	s := bareShell(t).with("TFE_ADDRESS=https://"+address, "TFE_TOKEN="+token, "SSL_CERT_FILE="+filepath.Join(dir, "ca.pem"))
	require.Contains(t, s.fail("loam", "run", "logs", "run-absent"), "run run-absent does not exist")
	require.Contains(t, s.fail("loam", "server", "--data-dir", dir), "another loam server is using")

	api, ctx := s.api(), t.Context()
	workspace, err := api.Workspaces.Create(ctx, "acme", tfe.WorkspaceCreateOptions{Name: new("web")})
	require.NoError(t, err)
	version, err := api.ConfigurationVersions.Create(ctx, workspace.ID, tfe.ConfigurationVersionCreateOptions{AutoQueueRuns: new(false)})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(module, "main.tf"), []byte(gate.Apply()), 0o600))
	require.NoError(t, api.ConfigurationVersions.Upload(ctx, version.UploadURL, module))
	planned := func() string {
		run, err := api.Runs.Create(ctx, tfe.RunCreateOptions{Workspace: workspace, Message: new("two\nlines")})
		require.NoError(t, err)
		require.Contains(t, s.run("loam", "run", "logs", run.ID), "loam run approve "+run.ID)
		return run.ID
	}

	discarded := planned()
	require.Regexp(t, discarded+` +web +planned \(needs approval\) +\+2 ~0 -0 .* two lines`,
		untrusting.with(s.env[len(s.env)-1]).run("loam", "run", "list"))
	require.Contains(t, s.fail("loam", "run", "cancel", discarded), "discard it instead")
	require.Equal(t, discarded+" is discarded.", s.run("loam", "run", "discard", discarded))

	canceled := planned()
	s.run("loam", "run", "approve", canceled)
	engine := gate.Reached(t)
	s.run("loam", "run", "cancel", canceled)
	s.run("loam", "run", "logs", canceled)
	require.Contains(t, s.run("loam", "run", "list", "--json", "--status", "canceled"), canceled)

	// A server that is told to stop waits for its agent's apply.
	finished := planned()
	s.run("loam", "run", "approve", finished)
	require.Eventually(t, func() bool { return gate.Reached(t) != engine }, runnertest.Patience, runnertest.Tick)
	require.NoError(t, server.Process.Signal(syscall.SIGTERM))
	gate.Open(t)
	require.NoError(t, server.Wait())
	_, output = startServer(bareShell(t), dir, address)
	require.NotContains(t, output, "loam_", "the token is shown once")
	require.Contains(t, s.run("loam", "run", "list", "--status", "applied"), finished)
}
