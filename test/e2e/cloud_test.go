package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/server/servertest"
	"github.com/loam-iac/loam/test/testtools"
)

// terminal is a person with tofu or terraform, in one directory.
type terminal struct {
	*shell
	engine, dir string
}

// eachEngine runs a test with both programs. The name is one that no other run of it has.
func eachEngine(t *testing.T, name string, test func(t *testing.T, c terminal, name string)) {
	t.Parallel()
	for _, engine := range []string{"tofu", "terraform"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			test(t, terminal{sharedShell(t).with("TF_CLI_ARGS=-no-color"), testtools.Program(t, engine), t.TempDir()}, name+"-"+engine)
		})
	}
}

func (c terminal) argv(args ...string) []string {
	return append([]string{c.engine, "-chdir=" + c.dir}, args...)
}

func (c terminal) do(args ...string) string {
	c.t.Helper()
	return c.run(c.argv(args...)...)
}

// answer types a line for each question.
func (c terminal) answer(typed string, args ...string) (string, error) {
	return c.try(typed, c.argv(args...)...)
}

func (c terminal) write(name, text string) {
	require.NoError(c.t, os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o600))
}

func (c terminal) host() string { return strings.TrimPrefix(c.getenv("TFE_ADDRESS"), "https://") }

// use writes a cloud block or a remote backend.
func (c terminal) use(block, workspaces string) {
	c.write("backend.tf",
		fmt.Sprintf("terraform {\n%s {\nhostname = %q\norganization = \"default\"\nworkspaces {\n%s\n}\n}\n}\n", block, c.host(), workspaces))
}

func (c terminal) workspace(name string) *tfe.Workspace {
	workspace, err := c.api().Workspaces.Read(c.t.Context(), "default", name)
	require.NoError(c.t, err)
	return workspace
}

const twoThings = `
variable "word" { default = "plain" }
variable "password" {
  default   = "hunter2"
  sensitive = true
}
resource "terraform_data" "a" { input = var.word }
resource "terraform_data" "b" { input = { password = var.password } }
output "word" { value = terraform_data.a.output }
`

func TestCloudBlockFromLocalStateToSavedPlan(t *testing.T) {
	eachEngine(t, "cloud", func(t *testing.T, c terminal, name string) {
		c.write("main.tf", twoThings)
		c.do("init")
		c.do("apply", "-auto-approve", "-target=terraform_data.a")
		c.use("cloud", fmt.Sprintf("name = %q", name))
		out, err := c.answer("yes\n", "init")
		require.NoError(t, err, out)
		require.Equal(t, 1, c.workspace(name).ResourceCount)
		require.Equal(t, "plain", c.do("output", "-raw", "word"))

		require.Contains(t, c.do("plan", "-var=word=fancy", "-target=terraform_data.a"), "Plan: 0 to add, 1 to change, 0 to destroy")
		out, err = c.answer("no\n", "apply")
		require.Error(t, err)
		require.Contains(t, out, "Planning with "+filepath.Base(c.engine))
		require.Contains(t, out, "Apply discarded")
		out, err = c.answer("yes\n", "apply", "-replace=terraform_data.a")
		require.NoError(t, err, out)
		require.Contains(t, out, "Apply complete! Resources: 2 added, 0 changed, 1 destroyed")

		c.do("plan", "-out=saved", "-var=word=saved", "-var=password=hunter3")
		shown := c.do("show", "saved")
		require.Regexp(t, `input += "plain" -> "saved"`, shown)
		require.Regexp(t, `~ password = \(sensitive value\)`, shown)
		require.NotContains(t, shown, "hunter3")
		require.Contains(t, c.do("show", "-json", "saved"), `"resource_changes"`)
		require.Contains(t, c.do("apply", "saved"), "Apply complete! Resources: 0 added, 2 changed")
		require.Equal(t, "saved", c.do("output", "-raw", "word"))
		require.Contains(t, c.do("destroy", "-auto-approve"), "2 destroyed")
	})
}

func TestStructuredOutputShowsEachClientThePlanOnce(t *testing.T) {
	eachEngine(t, "structured", func(t *testing.T, c terminal, name string) {
		c.write("main.tf", twoThings)
		c.use("cloud", fmt.Sprintf("name = %q", name))
		c.do("init")
		_, err := c.api().Workspaces.Update(t.Context(), "default", name, tfe.WorkspaceUpdateOptions{StructuredRunOutputEnabled: new(true)})
		require.NoError(t, err)

		out := c.do("apply", "-auto-approve", "-var=password=hunter3")
		require.Equal(t, 1, strings.Count(out, "# terraform_data.a will be created"), out)
		require.Equal(t, 1, strings.Count(out, "Plan: 2 to add"), out)
		require.NotContains(t, out, "hunter3")
		require.Contains(t, out, "Apply complete! Resources: 2 added")
		require.NotContains(t, c.run("loam", "run", "logs", c.workspace(name).CurrentRun.ID), "will be created")

		c.write("broken.tf", `output "broken" { value = file("missing") }`)
		require.Contains(t, c.fail(c.argv("plan")...), "on broken.tf line 1")

		other := terminal{c.shell, c.engine, t.TempDir()}
		other.write("main.tf", twoThings)
		other.use(`backend "remote"`, fmt.Sprintf("name = %q", name))
		other.do("init")
		require.Equal(t, 1, strings.Count(other.do("plan"), "# terraform_data.b will be updated"))
	})
}

func TestRemoteBackendRunsAndEditsState(t *testing.T) {
	eachEngine(t, "remote", func(t *testing.T, c terminal, name string) {
		c.write("main.tf", twoThings)
		c.use(`backend "remote"`, fmt.Sprintf("name = %q", name))
		c.do("init")
		out, err := c.answer("yes\n", "apply")
		require.NoError(t, err, out)
		require.Contains(t, out, "Planning with "+filepath.Base(c.engine))
		require.Contains(t, out, "Apply complete! Resources: 2 added")

		before := c.do("state", "pull")
		c.do("state", "mv", "terraform_data.a", "terraform_data.c")
		c.do("import", "terraform_data.a", "imported")
		require.Equal(t, "terraform_data.a\nterraform_data.b\nterraform_data.c", c.do("state", "list"))
		c.write("before.json", before)
		require.Contains(t, c.fail(c.argv("state", "push", "before.json")...), "serial")
		c.do("state", "push", "-force", "before.json")
		require.Contains(t, c.do("plan"), "No changes")
	})
}

// start prepares a command that the test starts and waits for.
func (c terminal) start(args ...string) (cmd *exec.Cmd, output func() string) {
	file, err := os.CreateTemp(c.t.TempDir(), "")
	require.NoError(c.t, err)
	c.t.Cleanup(func() { file.Close() })
	argv := c.argv(args...)
	cmd = exec.CommandContext(c.t.Context(), argv[0], argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = c.env, file, file
	return cmd, func() string {
		text, _ := os.ReadFile(file.Name())
		return string(text)
	}
}

func TestLocalExecutionLocksWorkspacesChosenByTags(t *testing.T) {
	eachEngine(t, "local", func(t *testing.T, c terminal, name string) {
		_, err := c.api().Workspaces.Create(t.Context(), "default", tfe.WorkspaceCreateOptions{
			Name: &name, ExecutionMode: new("local"), Tags: []*tfe.Tag{{Name: name}},
		})
		require.NoError(t, err)
		gate := runnertest.NewGate(t)
		c.write("main.tf", gate.Apply())
		c.use("cloud", fmt.Sprintf("tags = [%q]", name))
		c.do("init")
		c.do("workspace", "new", name+"-more")
		require.Equal(t, []string{name, "*", name + "-more"}, strings.Fields(c.do("workspace", "list")))
		c.do("workspace", "select", name)

		apply, _ := c.start("apply", "-auto-approve")
		require.NoError(t, apply.Start())
		gate.Reached(t)
		require.Contains(t, c.fail(c.argv("plan")...), "Error acquiring the state lock")
		require.NoError(t, apply.Process.Kill())
		require.Error(t, apply.Wait())
		gate.Open(t)
		c.do("force-unlock", "-force", "default/"+name)
		require.Contains(t, c.do("apply", "-auto-approve"), "Apply complete!")
		workspace := c.workspace(name)
		require.False(t, workspace.Locked)
		require.Equal(t, 2, workspace.ResourceCount)
		require.Nil(t, workspace.CurrentRun)
	})
}

func TestTerraformChoosesWorkspacesByKeyAndValue(t *testing.T) {
	t.Parallel()
	c := terminal{sharedShell(t), testtools.Program(t, "terraform"), t.TempDir()}
	c.use("cloud", `tags = { app = "bound" }`)
	out, err := c.answer("bound-first\n", "init")
	require.NoError(t, err, out)
	c.do("workspace", "new", "bound-second")
	require.Equal(t, []string{"bound-first", "*", "bound-second"}, strings.Fields(c.do("workspace", "list")))
}

func TestCtrlCCancelsARemoteApplyAndKeepsItsState(t *testing.T) {
	eachEngine(t, "interrupted", func(t *testing.T, c terminal, name string) {
		gate := runnertest.NewGate(t)
		c.write("main.tf", gate.Apply())
		c.use("cloud", fmt.Sprintf("name = %q", name))
		c.do("init")
		apply, output := c.start("apply")
		keys, err := apply.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, apply.Start())
		agreeTo := func(text string) {
			c.eventually(func(c *assert.CollectT) { require.Regexp(c, text+`(?s:.*)Enter a value`, output()) })
			fmt.Fprintln(keys, "yes")
		}
		agreeTo("Do you want to perform these actions")
		c.eventually(func(c *assert.CollectT) {
			require.Contains(c, output(), "terraform_data.first: Creation complete", "a live log")
		})
		gate.Reached(t)
		require.NoError(t, apply.Process.Signal(os.Interrupt))
		agreeTo("Do you want to cancel the remote operation")
		_ = apply.Wait()
		c.eventually(func(collect *assert.CollectT) { require.False(collect, c.workspace(name).Locked) })
		require.Contains(t, c.run("loam", "run", "list", "--workspace", name), "canceled")
		require.Contains(t, c.do("state", "list"), "terraform_data.first")
	})
}

func TestRemoteStateFollowsTheSharingRules(t *testing.T) {
	eachEngine(t, "shared", func(t *testing.T, c terminal, name string) {
		c.write("main.tf", twoThings)
		c.use("cloud", fmt.Sprintf("name = %q", name))
		c.do("init")
		c.do("apply", "-auto-approve")
		c.dir = t.TempDir()
		c.use("cloud", fmt.Sprintf("name = %q", name+"-reader"))
		c.write("main.tf", fmt.Sprintf(`
data "terraform_remote_state" "other" {
  backend = "remote"
  config  = { hostname = %q, organization = "default", workspaces = { name = %q } }
}
output "read" { value = data.terraform_remote_state.other.outputs.word }`, c.host(), name))
		c.do("init")
		require.NotContains(t, c.fail(c.argv("plan")...), "plain")
		require.NoError(t, c.api().Workspaces.AddRemoteStateConsumers(t.Context(), c.workspace(name).ID,
			tfe.WorkspaceAddRemoteStateConsumersOptions{Workspaces: []*tfe.Workspace{c.workspace(name + "-reader")}}))
		require.Contains(t, c.do("plan"), `read = "plain"`)
	})
}

func TestLoginStoresAToken(t *testing.T) {
	eachEngine(t, "login", func(t *testing.T, c terminal, name string) {
		// The only browser on the PATH leaves its address in a file.
		home, admin := t.TempDir(), c.shell
		require.NoError(t, os.Mkdir(filepath.Join(home, ".terraform.d"), 0o700))
		for _, opener := range []string{"xdg-open", "open"} {
			require.NoError(t, os.WriteFile(filepath.Join(home, opener), []byte("#!/bin/sh\nprintf %s \"$1\" >\"$HOME/address\"\n"), 0o700))
		}
		c.shell = &shell{t: t}
		c.env = []string{
			"HOME=" + home, "PATH=" + home, "CHECKPOINT_DISABLE=1", "SSL_CERT_FILE=" + admin.getenv("SSL_CERT_FILE"),
			"TFE_ADDRESS=" + admin.getenv("TFE_ADDRESS"),
		}
		login, output := c.start("login", c.host())
		login.Stdin = strings.NewReader("yes\n")
		require.NoError(t, login.Start())
		var address []byte
		c.eventually(func(c *assert.CollectT) {
			address, _ = os.ReadFile(filepath.Join(home, "address"))
			require.NotEmpty(c, address, output())
		})
		back, err := http.Get(servertest.AllowLogin(t, c.http(), admin.getenv("TFE_TOKEN"), string(address)))
		if err == nil {
			back.Body.Close() // The CLI may hang up as soon as it has the code.
		}
		require.NoError(t, login.Wait(), output())
		c.use("cloud", fmt.Sprintf("name = %q", name))
		c.do("init")
		require.Equal(t, name, terminal{shell: admin}.workspace(name).Name)
	})
}
