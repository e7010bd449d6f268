package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPublishedModuleServesInitAndAModuleResource(t *testing.T) {
	eachEngine(t, "registry", func(t *testing.T, c terminal, name string) {
		publish := []string{"loam", "registry", "publish", c.dir, "--org", "default", "--name", name, "--provider", "demo", "--version"}
		require.Contains(t, c.fail(append(publish, "1.0.0")...), "has no .tf or .tofu files")
		c.write("main.tf", "output {")
		require.Contains(t, c.fail(append(publish, "1.0.0")...), "main.tf:1")
		c.write("terraform.tfstate", "a secret")
		for _, version := range []string{"1.0.0", "1.2.0", "2.0.0"} {
			c.write("main.tf", fmt.Sprintf(`output "release" { value = "%s ${fileexists("${path.module}/terraform.tfstate")}" }`, version))
			c.run(append(publish, version)...)
		}
		require.Contains(t, c.fail(append(publish, "2.0.0")...), "already been taken")

		source := c.host() + "/default/" + name + "/demo"
		c.dir = t.TempDir()
		c.write("main.tf", fmt.Sprintf("module \"m\" {\nsource = %q\nversion = \"~> 1.0\"\n}\noutput \"release\" { value = module.m.release }",
			source))
		c.do("init")
		require.Contains(t, c.do("plan"), `release = "1.2.0 false"`)

		c.apply(manifest("Workspace", name, "name: %s, applyMethod: auto", name) +
			manifest("Module", name, "workspace: {name: %s}, module: {source: %q, version: '< 1.1'}, outputs: [{name: release}]", name, source))
		c.wait("module/"+name, "condition=Ready")
		require.Equal(t, "1.0.0 false", c.get("configmap/"+name+"-module-outputs", ".data.release"))
	})
}

func TestWorkspaceShowsDriftAndFailingChecks(t *testing.T) {
	t.Parallel()
	s, file := sharedShell(t), filepath.Join(t.TempDir(), "made")
	s.apply(workspaceAndModule("drifting", gitSource(t, fmt.Sprintf(`
resource "local_file" "one" {
  filename = %q
  content  = "as applied"
}
check "quiet" {
  assert {
    condition     = !fileexists("${local_file.one.filename}.alarm")
    error_message = "There is an alarm."
  }
}`, file)), "applyMethod: auto, assessmentsEnabled: true"))
	s.wait("module/drifting", "condition=Ready")
	assess := func(reason string) string {
		request, err := s.api().
			NewRequest(http.MethodPost, "workspaces/"+s.get("workspace/drifting", ".status.workspaceID")+"/actions/assess", nil)
		require.NoError(t, err)
		require.NoError(t, request.Do(t.Context(), nil))
		const drifted = `.status.conditions[?(@.type=="Drifted")]`
		s.waitFor("workspace/drifting", drifted+".reason", reason)
		return s.get("workspace/drifting", drifted+".status") + " " + s.get("workspace/drifting", drifted+".message")
	}
	require.Contains(t, assess("Healthy"), "False")
	require.NoError(t, os.WriteFile(file+".alarm", nil, 0o600))
	require.Equal(t, "True Failing checks: module.this.check.quiet.", assess("ChecksFailed"))
	require.NoError(t, os.Remove(file))
	require.Contains(t, assess("ResourcesDrifted"), "True Drifted resources: module.this.local_file.one.")
	require.NoFileExists(t, file)
	s.wait("workspace/drifting", "condition=Ready")
}
