package e2e

import (
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/examples"
	"github.com/loam-iac/loam/internal/agent/agenttest"
)

func TestHello(t *testing.T) {
	t.Parallel()
	const password = "correct-horse-battery"
	s, file := sharedShell(t), filepath.Join(t.TempDir(), "greeting.txt")
	module, err := examples.Files.ReadFile("hello/module/main.tf")
	require.NoError(t, err)
	manifests, err := examples.Files.ReadFile("hello/manifests.yaml")
	require.NoError(t, err)

	s.apply(strings.NewReplacer("@SOURCE@", gitSource(t, string(module)), "@FILE@", file).Replace(string(manifests)))
	s.wait("module/hello", "condition=Ready")
	greeting := s.run("cat", file)
	require.Regexp(t, `^Hello, \w+-\w+$`, greeting)
	require.JSONEq(t, `{"message": "`+greeting+`"}`, s.get("configmap/hello-module-outputs", ".data"))
	dsn := base64.StdEncoding.EncodeToString([]byte("postgres://app:" + password + "@db/app"))
	require.JSONEq(t, `{"dsn": "`+dsn+`"}`, s.get("secret/hello-module-outputs", ".data"))
	firstRun := s.get("module/hello", ".status.run.id")

	s.run("kubectl", "patch", "workspace/hello", "--type=json", "-p",
		`[{"op": "replace", "path": "/spec/terraformVariables/0/value", "value": "Howdy"}]`)
	s.run("kubectl", "patch", "module/hello", "--type=merge", "-p", `{"spec": {"restartedAt": "again"}}`)
	s.waitFor("configmap/hello-module-outputs", ".data.message", strings.Replace(greeting, "Hello", "Howdy", 1))
	s.wait("module/hello", "condition=Ready")

	logs := s.run("loam", "run", "logs", firstRun) + s.run("loam", "run", "logs", s.get("module/hello", ".status.run.id"))
	require.Contains(t, logs, "Apply complete!")
	require.NotContains(t, logs, password)
	require.NotContains(t, s.run("kubectl", "get", "workspaces,modules,configmaps,events", "-o", "yaml"), password)
	require.Contains(t, string(agenttest.OpenWorkspace(t, s.api(), "hello").State()), password,
		"the search below is for something that the server has")
	for _, dir := range []string{"server", "logs"} {
		require.Empty(t, filesHolding(t, filepath.Join(s.dev.dir, dir), password))
	}

	s.run("kubectl", "delete", "module/hello", "workspace/hello", "--timeout=2m")
	require.NoFileExists(t, file)
	s.eventually(func(c *assert.CollectT) {
		assert.Empty(c, filesHolding(t, filepath.Join(s.dev.dir, "agents"), password))
	})
}

func filesHolding(t *testing.T, dir, secret string) (found []string) {
	require.DirExists(t, dir)
	// Files come and go while other tests run.
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), secret) {
			found = append(found, path)
		}
		return nil
	})
	return found
}

func TestTerraformAsTheEngine(t *testing.T) {
	t.Parallel()
	s := sharedShell(t)
	version := strings.TrimPrefix(strings.Fields(s.run("terraform", "version"))[1], "v")
	s.apply(workspaceAndModule("terraform", gitSource(t, `resource "random_pet" "name" {}`),
		"applyMethod: auto, terraformVersion: "+version+", environmentVariables: [{name: LOAM_ENGINE, value: terraform}]"))
	s.wait("module/terraform", "condition=Ready")
	require.Contains(t, s.run("loam", "run", "logs", s.get("module/terraform", ".status.run.id")), "Planning with terraform "+version)
	require.Contains(t, string(agenttest.OpenWorkspace(t, s.api(), "terraform").State()), "registry.terraform.io/hashicorp/random")
}

func TestNothingIsAppliedWithoutApproval(t *testing.T) {
	for name, approve := range map[string]func(s *shell, run string){
		"annotated": func(s *shell, run string) { s.run("kubectl", "annotate", "module/annotated", "loam.dev/approve="+run) },
		"commanded": func(s *shell, run string) { s.run("loam", "run", "approve", run) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sharedShell(t)
			s.apply(workspaceAndModule(name, gitSource(t, quickModule), "applyMethod: manual"))
			s.waitFor("module/"+name, ".status.run.awaitingApproval", "true")
			require.JSONEq(t, `{"add": 1, "change": 0, "destroy": 0}`, s.get("module/"+name, ".status.run.changes"))
			run, workspace := s.get("module/"+name, ".status.run.id"), agenttest.OpenWorkspace(t, s.api(), name)
			require.Contains(t, s.run("loam", "run", "list", "--workspace", name), run)
			require.Empty(t, workspace.Resources())

			approve(s, run)
			s.wait("module/"+name, "condition=Ready")
			require.Equal(t, []string{"terraform_data.quick"}, workspace.Resources())
		})
	}
}

// The same configuration reads another workspace's state in a run, with the run's token, and in the
// user's shell, with the token that the env file gives.
func TestEnginesReadRemoteState(t *testing.T) {
	t.Parallel()
	s, dir := sharedShell(t), t.TempDir()
	network := agenttest.NewWorkspace(t, s.api(), "network", "", `output "cidr" { value = "10.1.0.0/16" }`)
	_, err := s.api().Workspaces.UpdateByID(t.Context(), network.ID, tfe.WorkspaceUpdateOptions{GlobalRemoteState: new(true)})
	require.NoError(t, err)
	network.Await(network.Run(), tfe.RunApplied)
	config := `
data "terraform_remote_state" "network" {
  backend = "remote"
  config = {
    hostname     = "` + strings.TrimPrefix(s.getenv("TFE_ADDRESS"), "https://") + `"
    organization = "default"
    workspaces   = { name = "network" }
  }
}
output "cidr" { value = data.terraform_remote_state.network.outputs.cidr }`

	reader := agenttest.NewWorkspace(t, s.api(), "reader", "", config)
	run := reader.Run()
	reader.Await(run, tfe.RunApplied)
	require.Contains(t, reader.Log(run), `cidr = "10.1.0.0/16"`)

	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(config), 0o644))
	require.Contains(t, s.run("tofu", "-chdir="+dir, "plan", "-no-color"), `cidr = "10.1.0.0/16"`)
}
