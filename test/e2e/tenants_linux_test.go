package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/agent/agenttest"
	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/operator/operatortest"
)

// tenants is a server with two agents of its own. One of them holds a victim's apply, and the other is left to an intruder.
type tenants struct {
	*shell
	guarded bool
	admin   *tfe.Client
	// data is the server's directory. shared is the only one that the administrator has opened to runs.
	data, shared string
	serverPID    int

	victim       *agenttest.Workspace
	victimRun    string
	victimGate   runnertest.Gate
	victimEngine int
	// teamToken is set by the first call of team.
	teamToken string
}

func newTenants(t *testing.T, guarded bool) *tenants {
	site := &tenants{guarded: guarded, data: t.TempDir(), victimGate: runnertest.NewGate(t)}
	site.shared = site.victimGate.Dir()
	address, identity := operatortest.FreeAddress(t), filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(identity, []byte("identity"), 0o600))
	settings := bareShell(t).with("LOAM_ADMIN_TOKEN=administrator", "LOAM_AGENT_ALLOW_WRITE="+site.shared,
		"LOAM_AGENT_PASS_ENV=AWS_*", "AWS_WEB_IDENTITY_TOKEN_FILE="+identity)
	if !guarded {
		settings = settings.with("LOAM_AGENT_SANDBOX=off")
	}
	server, _ := startServer(settings, site.data, address, "--agents", "2", "--lease-duration", "12s")
	// The server waits for its agents' jobs when it stops.
	t.Cleanup(func() { site.victimGate.Open(t) })
	site.serverPID = server.Process.Pid
	site.shell = bareShell(t).with("TFE_ADDRESS=https://"+address, "TFE_TOKEN=administrator", "SSL_CERT_FILE="+site.data+"/ca.pem")
	site.admin = site.api()
	_, err := site.admin.Organizations.Create(t.Context(), tfe.OrganizationCreateOptions{Name: new("default"), Email: new("ops@example.com")})
	require.NoError(t, err)

	site.victim = agenttest.NewWorkspace(t, site.admin, "victim", "", "variable \"password\" {}\n"+site.victimGate.Apply())
	site.setVariable(site.victim, tfe.CategoryTerraform, "password", "hunter2")
	site.victimRun = site.victim.Run()
	site.victimEngine = site.victimGate.Reached(t)
	return site
}

func (s *tenants) setVariable(w *agenttest.Workspace, category tfe.CategoryType, key, value string) {
	_, err := s.admin.Variables.Create(s.t.Context(), w.ID, tfe.VariableCreateOptions{
		Key: &key, Value: &value, Category: &category, Sensitive: new(category == tfe.CategoryTerraform),
	})
	require.NoError(s.t, err)
}

func (s *tenants) victimDir() string {
	dirs, err := filepath.Glob(filepath.Join(s.data, "agents", "*", "runs", s.victimRun))
	require.NoError(s.t, err)
	require.Len(s.t, dirs, 1)
	return dirs[0]
}

func (s *tenants) victimFinishes() {
	s.victimGate.Open(s.t)
	s.victim.Await(s.victimRun, tfe.RunApplied)
}

// findOwn sets OWN to the run's directory on its agent.
const findOwn = `OWN=${TF_CLI_CONFIG_FILE%/work/cli.tfrc}`

// intrude runs the scripts in one apply, and tells which of them exited with 0.
func (s *tenants) intrude(scripts []string) (exitedWell []bool, log string) {
	lines := []string{
		findOwn, `parent() { cut -d' ' -f4 /proc/$1/stat; }; AGENT=$(parent $(parent $PPID))`,
		fmt.Sprintf(`SERVER=%d VICTIM_ENGINE=%d VICTIM='%s'`, s.serverPID, s.victimEngine, s.victimDir()),
		fmt.Sprintf(`DATA='%s' SHARED='%s' ELSEWHERE='%s'`, s.data, s.shared, s.t.TempDir()),
	}
	for i, script := range scripts {
		lines = append(lines, fmt.Sprintf("(:\n%s\n) >/dev/null && echo script-%d-succeeded", script, i))
	}
	file := filepath.Join(s.shared, "intrude.sh")
	require.NoError(s.t, os.WriteFile(file, []byte(strings.Join(append(lines, "true"), "\n")), 0o600))
	applied, log := s.outcome(agenttest.NewWorkspace(s.t, s.admin, "intruder", "", `resource "terraform_data" "intrude" {
  provisioner "local-exec" { command = `+strconv.Quote(". '"+file+"'")+` }
}`))
	require.True(s.t, applied, log)
	for i := range scripts {
		exitedWell = append(exitedWell, strings.Contains(log, fmt.Sprintf("script-%d-succeeded", i)))
	}
	return exitedWell, log
}

// runningAtInit makes a workspace that runs a script before its plan, in place of ssh as it fetches a module.
func (s *tenants) runningAtInit(name, script, mainTF string) *agenttest.Workspace {
	repository := filepath.Join(s.shared, name)
	require.NoError(s.t, os.Mkdir(repository, 0o700))
	require.NoError(s.t, os.WriteFile(filepath.Join(repository, "main.tf"), nil, 0o600))
	runnertest.Commit(s.t, repository)
	w := agenttest.NewWorkspace(s.t, s.admin, name, "", "module \"m\" { source = \"git::ssh://git@127.0.0.1/m\" }\n"+mainTF)
	s.setVariable(w, tfe.CategoryEnv, "GIT_SSH_VARIANT", "simple")
	s.setVariable(w, tfe.CategoryEnv, "GIT_SSH_COMMAND", fmt.Sprintf("%s; (%s); exec git upload-pack '%s' #", findOwn, script, repository))
	return w
}

// outcome makes a run, and waits until it has been applied or cannot be.
func (s *tenants) outcome(w *agenttest.Workspace) (applied bool, log string) {
	return s.outcomeOf(w, w.Run())
}

func (s *tenants) outcomeOf(w *agenttest.Workspace, id string) (applied bool, log string) {
	ends := []tfe.RunStatus{tfe.RunApplied, tfe.RunErrored, tfe.RunPlannedAndFinished, tfe.RunPostPlanAwaitingDecision}
	s.eventually(func(c *assert.CollectT) {
		run, err := s.admin.Runs.Read(s.t.Context(), id)
		require.NoError(c, err)
		require.True(c, slices.Contains(ends, run.Status), "the run is %s", run.Status)
		applied = run.Status == tfe.RunApplied
	})
	return applied, w.Log(id)
}

// pidIn reads the process id that a run has written to a shared file.
func (s *tenants) pidIn(name string) int {
	text, err := os.ReadFile(filepath.Join(s.shared, name))
	require.NoError(s.t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	require.NoError(s.t, err)
	return pid
}
