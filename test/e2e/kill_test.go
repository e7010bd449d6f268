package e2e

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/agent/agenttest"
	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
)

// holdApply applies a Module, and returns the id of the agent whose engine is held in mid-apply.
func holdApply(s *shell, name string) (runnertest.Gate, int) {
	gate := runnertest.NewGate(s.t)
	s.apply(workspaceAndModule(name, gitSource(s.t, gate.Apply()), "applyMethod: auto"))
	return gate, runnertest.Parent(s.t, runnertest.Parent(s.t, gate.Reached(s.t)))
}

func runAgain(s *shell, name string, gate runnertest.Gate) {
	gate.Open(s.t)
	s.run("kubectl", "patch", "module/"+name, "--type=merge", "-p", `{"spec": {"restartedAt": "again"}}`)
	s.wait("module/"+name, "condition=Ready")
}

func TestKilledAgentLeavesItsResourcesInTheState(t *testing.T) {
	s := sharedShell(t)
	gate, agent := holdApply(s, "orphaned")
	runnertest.Kill(agent)

	s.waitFor("module/orphaned", ".status.run.status", "errored")
	require.Regexp(t, `agent "agent-\d" died`, s.describe("module/orphaned"))
	workspace := agenttest.OpenWorkspace(t, s.api(), "orphaned")
	require.False(t, workspace.Locked)
	require.ElementsMatch(t, []string{"terraform_data.first", "terraform_data.held"}, workspace.Resources())

	runAgain(s, "orphaned", gate)
	require.NotContains(t, s.run("loam", "run", "logs", s.get("module/orphaned", ".status.run.id")), "terraform_data.first: Creating")
}

func TestKilledEngineListsWhatTheStateLacks(t *testing.T) {
	s := sharedShell(t)
	gate, agent := holdApply(s, "lost")
	runnertest.Kill(runnertest.Tree(t, agent)...)

	s.waitFor("module/lost", ".status.run.status", "errored")
	require.Contains(t, s.describe("module/lost"), "module.this.terraform_data.first")
	log := s.run("loam", "run", "logs", s.get("module/lost", ".status.run.id"))
	require.Contains(t, log, "module.this.terraform_data.first (created)")
	require.Contains(t, log, "module.this.terraform_data.held (begun)")
	require.Regexp(t, `import \{\s+to = module.this.terraform_data.first\s+id = "[0-9a-f-]{36}"`, log)
	require.Empty(t, agenttest.OpenWorkspace(t, s.api(), "lost").Resources())

	runAgain(s, "lost", gate)
}

func TestKilledServerDoesNotDisturbAnApply(t *testing.T) {
	s := sharedShell(t)
	gate, _ := holdApply(s, "steady")
	processes := s.run("ps", "-A", "-ww", "-o", "pid=", "-o", "args=")
	server := regexp.MustCompile(`(?m)^ *(\d+) .* server --data-dir ` + regexp.QuoteMeta(s.dev.dir)).FindStringSubmatch(processes)
	require.NotNil(t, server)
	pid, err := strconv.Atoi(server[1])
	require.NoError(t, err)
	require.Equal(t, s.dev.pid, runnertest.Parent(t, pid))
	runnertest.Kill(pid)
	gate.Open(t)

	s.wait("module/steady", "condition=Ready")
	require.ElementsMatch(t, []string{"terraform_data.first", "terraform_data.held"},
		agenttest.OpenWorkspace(t, s.api(), "steady").Resources())
}
