package e2e

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/agent/agenttest"
	"github.com/loam-iac/loam/internal/execution/tools"
	"github.com/loam-iac/loam/internal/execution/tools/toolstest"
	"github.com/loam-iac/loam/test/testtools"
)

// newMachine is a shell with loam and none of its tools, and a server with releases that run the real programs.
func newMachine(t *testing.T) (*shell, *toolstest.Server) {
	t.Parallel()
	server, bin := toolstest.NewServer(t), t.TempDir()
	for _, name := range []string{"sh", "env"} {
		require.NoError(t, os.Symlink(bareShell(t).run("sh", "-c", "command -v "+name), filepath.Join(bin, name)))
	}
	bundle := map[string]string{}
	for _, name := range []string{"etcd", "kube-apiserver", "kubectl"} {
		bundle["controller-tools/envtest/"+name] = toolstest.Wrapper(testtools.Program(t, name))
	}
	server.Publish(tools.EnvtestRelease("etcd", tools.EnvtestVersion, tools.Here), bundle)
	server.Publish(tools.TofuRelease("1.11.5", tools.Here), map[string]string{"tofu": toolstest.Wrapper(testtools.Program(t, "tofu"))})
	server.Put("https://get.opentofu.org/tofu/api.json", []byte(`{"versions":[{"id":"1.11.5"}]}`))
	for name, version := range map[string]string{"random": "3.9.0", "local": "2.9.0"} {
		address := "registry.opentofu.org/hashicorp/" + name
		program := filepath.Join(testtools.ProviderMirror(t), address, version, tools.Here.String(), "terraform-provider-"+name+"_v"+version)
		server.PublishProvider(address, version, toolstest.Wrapper(program))
	}
	// As a proxy the server refuses everything, so an engine that asks a registry gets no further.
	return &shell{t: t, env: []string{
		"PATH=" + filepath.Dir(loamBinary()) + ":" + bin, "HOME=" + t.TempDir(), "LOAM_TOOL_MIRROR=" + server.URL, "HTTPS_PROXY=" + server.URL,
		"LOAM_TOOL_KEYS=" + server.KeysFile(),
	}}, server
}

func TestInstalledToolsServeAModule(t *testing.T) {
	s, server := newMachine(t)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(`resource "random_pet" "a" {}`), 0o644))
	require.Contains(t, s.with("LOAM_TOOL_DOWNLOADS=off").fail("loam", "module", "plan", dir), "tofu latest is not installed")
	require.Empty(t, server.Requests())

	require.Contains(t, s.run("loam", "tools", "install", "tofu@~> 1.11", "hashicorp/random"), "Downloading tofu_1.11.5_")
	require.Regexp(t, `tofu +1.11.5 .*\nregistry.opentofu.org/hashicorp/random +3.9.0 `, s.run("loam", "tools", "list"))
	server.Requests()
	require.Contains(t, s.run("loam", "module", "apply", dir, "--auto-approve"), "1 added")
	require.Empty(t, server.Requests())

	const older = `terraform {
  required_providers { random = { source = "hashicorp/random", version = "3.1.0" } }
}`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "versions.tf"), []byte(older), 0o644))
	require.Contains(t, s.fail("loam", "module", "init", dir, "--upgrade"), "An installed provider does not fit. Asking its registry.")

	s.run("loam", "tools", "remove", "tofu", "hashicorp/random@3.9.0")
	require.Equal(t, "[]", s.run("loam", "tools", "list", "--json"))
	require.Contains(t, s.fail("loam", "tools", "remove", "tofu"), "tofu is not installed")
}

func TestDownloadsShowABarOnATerminal(t *testing.T) {
	s, _ := newMachine(t)
	install := exec.Command(loamBinary(), "tools", "install", "tofu@1.11.5")
	install.Env = s.env
	screen, err := pty.Start(install)
	require.NoError(t, err)
	defer screen.Close()
	shown, _ := io.ReadAll(screen) // A terminal ends with an error once its program has gone.
	require.NoError(t, install.Wait(), "%s", shown)
	require.Regexp(t, `\r\x1b\[Ktofu_1.11.5_\S+ \[={20}\] \d.\d/\d.\d MiB`, string(shown))
}

func TestDevAndItsAgentsInstallWhatTheyLack(t *testing.T) {
	machine, server := newMachine(t)
	dev, err := startDev(machine.env, filepath.Join(t.TempDir(), "dev"), "--demo")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, dev.stop(), dev.output()) })
	s := dev.shell(t)
	s.awaitOutput("keeps running")
	require.Contains(t, s.run("kubectl", "get", "modules"), "hello")

	// Only one real tofu is at hand, so this one gives another version, and otherwise runs that.
	older := strings.Replace(toolstest.Wrapper(testtools.Program(t, "tofu")), "\n",
		"\n[ \"$1\" = version ] && echo OpenTofu v1.10.3 && exit\n", 1)
	server.Publish(tools.TofuRelease("1.10.3", tools.Here), map[string]string{"tofu": older})
	w := agenttest.NewWorkspace(t, s.api(), "pinned", "", quickModule)
	runWith := func(version string, status tfe.RunStatus) string {
		_, err := s.api().Workspaces.UpdateByID(t.Context(), w.ID, tfe.WorkspaceUpdateOptions{TerraformVersion: &version})
		require.NoError(t, err)
		run := w.Run()
		w.Await(run, status)
		return w.Log(run)
	}
	require.Regexp(t, `Downloading tofu_1.10.3_.*\nPlanning with tofu 1.10.3`, runWith("1.10.3", tfe.RunApplied))
	server.Requests()
	require.Contains(t, runWith("latest", tfe.RunPlannedAndFinished), "Planning with tofu 1.11.5")
	require.Empty(t, server.Requests())
	require.Regexp(t, `installed: tofu 1.11.5, tofu 1.10.3.*404.*the newest of each series: 1.11.5`, runWith("1.6.9", tfe.RunErrored))
}
