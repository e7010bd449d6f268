package e2e

import (
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/server/store/storetest"
	"github.com/loam-iac/loam/test/testtools"
)

// balance passes each connection to the first of the servers that takes it.
func balance(t *testing.T, servers ...string) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			for _, address := range servers {
				if server, err := net.Dial("tcp", address); err == nil {
					go pass(server, client)
					go pass(client, server)
					break
				}
			}
		}
	}()
	return listener.Addr().String()
}

func TestRunOutlivesOneOfTwoServersAndItsBackupRestores(t *testing.T) {
	t.Parallel()
	addresses, dirs := []string{operatortest.FreeAddress(t), operatortest.FreeAddress(t)}, []string{t.TempDir(), t.TempDir(), t.TempDir()}
	front, trusted, database := "https://"+balance(t, addresses...), filepath.Join(t.TempDir(), "ca.pem"), storetest.Postgres(t)
	s := bareShell(t).with("LOAM_ENCRYPTION_KEY=the same key of thirty-two characters", "LOAM_ADMIN_TOKEN=administrator",
		"LOAM_AGENT_TOKEN=agent-token",
		"TFE_ADDRESS="+front, "TFE_TOKEN=administrator", "TF_CLI_CONFIG_FILE="+filepath.Join(dirs[2], "tofurc"), "SSL_CERT_FILE="+trusted)
	first, _ := startServer(s, dirs[0], addresses[0], "--database", database, "--external-url", front)
	startServer(s, dirs[1], addresses[1], "--database", database, "--external-url", front)
	s.run("sh", "-c", `cat "$0/ca.pem" "$1/ca.pem" >"$SSL_CERT_FILE" && echo "credentials \"${TFE_ADDRESS#https://}\" { token = `+
		`\"$TFE_TOKEN\" }" >"$TF_CLI_CONFIG_FILE"`, dirs[0], dirs[1])
	agent := exec.Command(loamBinary(), "agent", "--address", front, "--token", "agent-token", "--data-dir", t.TempDir())
	agent.Env = s.env
	require.NoError(t, agent.Start())
	t.Cleanup(func() { _, _ = agent.Process.Signal(syscall.SIGTERM), agent.Wait() })
	s.eventually(func(c *assert.CollectT) {
		assert.Contains(c, s.run("ps", "-ww", "-o", "args=", "-p", strconv.Itoa(agent.Process.Pid)), "--token *********** --data-dir")
	})

	c, gate := terminal{s, testtools.Program(t, "tofu"), t.TempDir()}, runnertest.NewGate(t)
	_, err := c.api().Organizations.Create(t.Context(), tfe.OrganizationCreateOptions{Name: new("default"), Email: new("ops@example.com")})
	require.NoError(t, err)
	c.use("cloud", `name = "steady"`)
	c.write("main.tf", gate.Apply())
	c.do("init")
	apply, output := c.start("apply", "-auto-approve")
	require.NoError(t, apply.Start())
	gate.Reached(t)
	require.NoError(t, first.Process.Kill())
	gate.Open(t)
	require.NoError(t, apply.Wait(), output())
	require.Contains(t, output(), "Apply complete! Resources: 2 added")
	require.Equal(t, 2, c.workspace("steady").ResourceCount)
	state := c.do("state", "pull")

	backup := filepath.Join(t.TempDir(), "loam.backup")
	require.Contains(t, s.run("loam", "backup", "--database", database, backup), "Backed up 1 workspaces")
	require.Contains(t, s.fail("loam", "backup", "--data-dir", dirs[2], backup), "is not a server's data directory")
	require.Contains(t, s.fail("loam", "restore", "--database", database, backup), "restore into an empty one")
	require.Contains(t, bareShell(t).fail("loam", "restore", "--data-dir", dirs[0], backup), "set LOAM_ENCRYPTION_KEY")
	s.run("loam", "restore", "--data-dir", dirs[0], backup)
	startServer(s, dirs[0], addresses[0], "--external-url", front)
	require.Equal(t, state, c.do("state", "pull"))
}
