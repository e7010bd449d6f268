package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/test/testtools"
)

func TestADeclinedUploadIsNotCurrentAndAFailedApplyShowsWhy(t *testing.T) {
	eachEngine(t, "truth", func(t *testing.T, c terminal, name string) {
		c.use("cloud", fmt.Sprintf("name = %q", name))
		c.write("main.tf", `resource "terraform_data" "here" { triggers_replace = abspath(path.module) }`)
		c.do("init")
		c.do("apply", "-auto-approve")
		applied := c.workspace(name).CurrentConfigurationVersion.ID

		c.write("more.tf", `resource "terraform_data" "fails" {
  provisioner "local-exec" { command = "echo quota $((40 + 2)) exceeded; exit 1" }
}`)
		out, err := c.answer("no\n", "apply")
		require.Error(t, err)
		require.Contains(t, out, "Plan: 1 to add, 0 to change, 0 to destroy", "the absolute path is that of the first run")
		run := testtools.Must(c.api().Runs.Create(t.Context(), tfe.RunCreateOptions{Workspace: c.workspace(name), PlanOnly: new(true)}))(t)
		require.Equal(t, applied, run.ConfigurationVersion.ID)

		require.Contains(t, c.fail(c.argv("apply", "-auto-approve")...), "quota 42 exceeded")
	})
}

func TestAPlanGeneratesTheBlocksOfItsImports(t *testing.T) {
	eachEngine(t, "generated", func(t *testing.T, c terminal, name string) {
		c.use("cloud", fmt.Sprintf("name = %q", name))
		c.write("main.tf", "import {\nto = terraform_data.a\nid = \"x\"\n}")
		c.do("init")
		c.do("plan", "-generate-config-out=made.tf")
		require.Contains(t, string(testtools.Must(os.ReadFile(filepath.Join(c.dir, "made.tf")))(t)), `resource "terraform_data" "a"`)
	})
}
