package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
)

// localModule is a directory for "loam module".
type localModule struct {
	*shell
	dir string
}

func newLocalModule(t *testing.T, files map[string]string) localModule {
	t.Parallel()
	m := localModule{bareShell(t), t.TempDir()}
	for name, text := range files {
		m.write(name, text)
	}
	return m
}

func (m localModule) write(name, text string) {
	require.NoError(m.t, os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o644))
}

func (m localModule) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.t.Context(), loamBinary(), append([]string{"module"}, args...)...)
	cmd.Dir, cmd.Env = m.dir, m.env
	return cmd
}

// exits runs a command that must end with a status, and returns its two streams.
func (m localModule) exits(status int, args ...string) (stdout, stderr string) {
	m.t.Helper()
	var out, log bytes.Buffer
	cmd := m.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &log
	_ = cmd.Run()
	require.Equal(m.t, status, cmd.ProcessState.ExitCode(), "%q: %s%s", args, &out, &log)
	return out.String(), log.String()
}

type moduleJSON struct {
	Plan struct {
		Changes []struct{ Address string } `json:"resource_changes"`
	}
	PlanText  string `json:"plain_text_plan"`
	Applied   *struct{ Add, Destroy int }
	Blocked   bool
	Checks    []struct{ Status string }
	Resources map[string]struct{ Values map[string]json.RawMessage }
	Outputs   map[string]struct {
		Sensitive bool
		Type      string
		Value     *string
	}
	// printed is both streams.
	printed string
}

func (m localModule) json(status int, args ...string) (result moduleJSON) {
	m.t.Helper()
	out, log := m.exits(status, append(args, "--json")...)
	require.NoError(m.t, json.Unmarshal([]byte(out), &result), out)
	result.printed = out + log
	return result
}

func TestModuleLifecycle(t *testing.T) {
	file := filepath.Join(t.TempDir(), "made.txt")
	m := newLocalModule(t, map[string]string{
		"loam.yaml": "\ufeffvariables:\r\n  password: correct-horse\r\n  path: " + file + "\r\n",
		"main.tf": `
variable "path" {}
variable "password" { sensitive = true }
resource "random_password" "made" { length = 20 }
resource "terraform_data" "copy" { input = [var.password, random_password.made.result] }
resource "local_file" "file" {
  filename = var.path
  content  = "hello"
}
output "path" { value = local_file.file.filename }
output "made" {
  value     = random_password.made.result
  sensitive = true
}`,
	})
	sums := func() string { return m.run("sh", "-c", `cd "$0" && ls -A | grep -vx .loam | xargs cksum`, m.dir) }
	before := sums()
	_, log := m.exits(1, "apply")
	require.Contains(t, log, "nobody is there to approve")
	require.NoFileExists(t, file)

	applied := m.json(0, "apply", "--auto-approve")
	require.Equal(t, 3, applied.Applied.Add)
	require.Len(t, applied.Plan.Changes, 3)
	require.Contains(t, applied.PlanText, "# local_file.file will be created")
	require.JSONEq(t, `"hello"`, string(applied.Resources["local_file.file"].Values["content"]))
	require.Equal(t, file, *applied.Outputs["path"].Value)
	require.Equal(t, "string", applied.Outputs["made"].Type)
	require.True(t, applied.Outputs["made"].Sensitive)
	require.Nil(t, applied.Outputs["made"].Value)
	made := *m.json(0, "outputs", "--show-sensitive").Outputs["made"].Value
	require.Len(t, made, 20)
	outputs, _ := m.exits(0, "outputs")
	require.Equal(t, "made = (sensitive)\npath = \""+file+"\"\n", outputs)

	m.exits(0, "plan", "--detailed-exitcode")
	require.NoError(t, os.Remove(file))
	drifted := m.json(2, "plan", "--detailed-exitcode")
	require.NotContains(t, applied.printed+drifted.printed, "correct-horse")
	encoded, _ := json.Marshal(made)
	require.NotContains(t, applied.printed+drifted.printed, string(encoded))
	m.exits(0, "refresh")
	listed, _ := m.exits(0, "state")
	require.Equal(t, "random_password.made\nterraform_data.copy\n", listed)

	out, err := m.try("yes\n", "loam", "module", "destroy", m.dir)
	require.NoError(t, err, out)
	require.Contains(t, out, "2 destroyed")
	require.Equal(t, before, sums())
	versions, _ := filepath.Glob(filepath.Join(m.dir, ".loam/module/state/versions/*"))
	require.GreaterOrEqual(t, len(versions), 3)
}

func TestModuleIsNotAppliedPastAMandatoryCheck(t *testing.T) {
	m := newLocalModule(t, map[string]string{
		"main.tf":   quickModule,
		"no.rego":   "package terraform\n\ndeny contains \"nothing may be made\" if count(input.resource_changes) > 0\n",
		"loam.yaml": "checks:\n  policies: [{path: no.rego}]\n",
	})
	blocked := m.json(3, "apply", "--auto-approve")
	require.True(t, blocked.Blocked)
	require.Equal(t, "failed", blocked.Checks[0].Status)
	require.Nil(t, blocked.Applied)
	require.Empty(t, blocked.Resources)
	sarif, _ := m.exits(3, "check", "--format=sarif")
	require.True(t, json.Valid([]byte(sarif)))
	require.Contains(t, sarif, "nothing may be made")

	m.write("loam.yaml", "checks:\n  policies: [{path: no.rego, enforcment: advisory}]\n")
	_, log := m.exits(1, "check")
	require.Contains(t, log, `loam.yaml: line 2: checks.policies[0]: unknown key "enforcment"`)
	m.write("loam.yaml", "checks:\n  policies: [{path: no.rego, enforcement: advisory}]\n")
	report, _ := m.exits(0, "check")
	require.Contains(t, report, "nothing may be made")
}

// heldModule is a "loam module apply" whose engine has made one resource, and is in the middle of another.
type heldModule struct {
	localModule
	gate   runnertest.Gate
	engine int
	cmd    *exec.Cmd
	output bytes.Buffer
}

func holdModule(t *testing.T, settings string) *heldModule {
	h := &heldModule{gate: runnertest.NewGate(t)}
	h.localModule = newLocalModule(t, map[string]string{"main.tf": h.gate.Apply(), "loam.yaml": settings})
	h.cmd = h.command("apply", "--auto-approve")
	h.cmd.Stdout, h.cmd.Stderr, h.cmd.SysProcAttr = &h.output, &h.output, &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, h.cmd.Start())
	h.engine = h.gate.Reached(t)
	return h
}

func withAndWithoutABackend(t *testing.T, test func(*testing.T, *heldModule)) {
	t.Parallel()
	for name, settings := range map[string]string{"loam's state": "", "a backend": "backend: {type: local, config: {path: own.tfstate}}"} {
		t.Run(name, func(t *testing.T) { test(t, holdModule(t, settings)) })
	}
}

func (h *heldModule) carryOn() string {
	h.gate.Open(h.t)
	out, _ := h.exits(0, "apply", "--auto-approve")
	require.Contains(h.t, out, "terraform_data.held: Creation complete")
	require.NotContains(h.t, out, "terraform_data.first: Creating")
	return out
}

func TestInterruptedModuleSavesItsState(t *testing.T) {
	withAndWithoutABackend(t, func(t *testing.T, h *heldModule) {
		require.NoError(t, syscall.Kill(-h.cmd.Process.Pid, syscall.SIGINT)) // A terminal signals the whole group.
		require.EqualError(t, h.cmd.Wait(), "exit status 1")
		require.Contains(t, h.output.String(), "Error: interrupted")
		h.carryOn()
	})
}

func TestKilledModuleLosesNoState(t *testing.T) {
	withAndWithoutABackend(t, func(t *testing.T, h *heldModule) {
		_, log := h.exits(1, "destroy")
		require.Contains(t, log, "is locked by another loam command")
		require.NoError(t, h.cmd.Process.Kill())
		require.EqualError(t, h.cmd.Wait(), "signal: killed")
		require.True(t, runnertest.Alive(t, h.engine))

		// The gate is still shut, so this has to stop the engine that was left.
		listed, log := h.exits(0, "state")
		require.Contains(t, log, "an earlier apply was cut off")
		require.Contains(t, listed, "terraform_data.first")
		h.carryOn()
	})
}

func TestModuleKilledWithItsEngineListsWhatToImport(t *testing.T) {
	withAndWithoutABackend(t, func(t *testing.T, h *heldModule) {
		runnertest.Kill(runnertest.Tree(t, h.cmd.Process.Pid)...)
		require.EqualError(t, h.cmd.Wait(), "signal: killed")

		// Applying at once would make a second copy of what the state lacks.
		_, log := h.exits(1, "apply", "--auto-approve")
		require.Contains(t, log, "terraform_data.held (begun)")
		advice := regexp.MustCompile(`to = terraform_data.first\s+id = "(.*)"`).FindStringSubmatch(log)
		require.NotNil(t, advice, log)
		h.exits(0, "import", "terraform_data.first", advice[1])
		require.Contains(t, h.carryOn(), `first = "`+advice[1]+`"`)
	})
}

func TestModuleKindImports(t *testing.T) {
	t.Parallel()
	s := sharedShell(t)
	source := gitSource(t, "resource \"terraform_data\" \"old\" {}\noutput \"id\" { value = terraform_data.old.id }")
	s.apply(manifest("Workspace", "imports", "name: imports, applyMethod: auto") + manifest("Module", "imports",
		"workspace: {name: imports}, module: {source: %q}, imports: [{to: terraform_data.old, id: i-123}], outputs: [{name: id}]", source))
	s.wait("module/imports", "condition=Ready")
	require.Equal(t, "i-123", s.get("configmap/imports-module-outputs", ".data.id"))
}
