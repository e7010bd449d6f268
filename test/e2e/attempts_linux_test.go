package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/agent/agenttest"
	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
)

// attempt is something that one team tries against another, with a real run. It is made twice: it must succeed
// in the installation whose guards are off, and fail in the one that has the defaults.
//
// A row has a script, a function, or both. A guard that is no setting of the installation, such as a pool's scope,
// is set or left out by the row's function, as tenants.guarded says.
type attempt struct {
	what string
	// script is a shell command in one apply that all scripts share. It has the variables of tenants.intrude, and succeeds with 0.
	script string
	// succeeds is called after that apply, and may make runs of its own.
	succeeds func(*tenants) bool
}

var attempts = []attempt{
	{what: "read the agent's or the server's tokens", script: `grep -qs _TOKEN= /proc/$AGENT/environ /proc/$SERVER/environ`},
	{what: "read its own job's token, with which it could forge its results", script: `grep -q token "$OWN/job.json"`},
	{what: "read another job's variables", script: `grep -q hunter2 "$VICTIM"/work/bundle/config/*.auto.tfvars.json`},
	{what: "read another job's environment", script: `grep -q TFC_RUN_ID /proc/$VICTIM_ENGINE/environ`},
	{what: "read the server's data", script: `cat "$DATA"/*.db`},
	{what: "change another job's files", script: `: >"$VICTIM/work/bundle/config/planted"`},
	{what: "change the provider cache", script: `mkdir -p "$DATA/agents/cache/providers/packages/planted"`},
	{what: "change the tools", script: `mkdir -p "$DATA/agents/cache/tools/planted"`},
	{what: "change its saved plan", script: `: >>"$OWN/work/bundle/plan"`},
	{what: "write to its outbox", script: `: >>"$OWN/log"`},
	{what: "signal another job", script: `kill -0 $VICTIM_ENGINE`},
	{what: "signal its agent", script: `kill -0 $AGENT`},
	{what: "lower another job's limits", script: `prlimit --pid $VICTIM_ENGINE --core=0`},
	{what: "leave a file for the next job", script: `: >"$ELSEWHERE/left"`},
	{what: "leave a process for the next job", script: `setsid sleep 120 >/dev/null 2>&1 & echo $! >"$SHARED/daemon"`, succeeds: daemonLives},
	{what: "leave a process by having its worker die", succeeds: daemonOutlivesItsWorker},
	{what: "rewrite the policy that judges it", succeeds: rewritesItsPolicy},
	{what: "have the agent fetch another job's files through a link", succeeds: fetchesThroughALink},
	{what: "run in another's pool by naming it", succeeds: takesAPool},
	{what: "stay in a pool that was narrowed", succeeds: staysInAPool},
	{what: "apply locally what a policy denies", succeeds: appliesLocally},
	{what: "apply a plan from before a freeze", succeeds: appliesDuringAFreeze},
	{what: "run a nested module or a provider that is not allowed", succeeds: usesForbiddenSources},
	{what: "force the administrator's lock", succeeds: forcesALock},
	{what: "hold an agent for as long as it likes", succeeds: holdsAnAgent},
}

// everydayWork is what the guards must leave alone.
var everydayWork = []string{
	`cd "$(mktemp -d)" && git init -q && git -c user.name=a -c user.email=a@example.com commit -qm first --allow-empty`,
	`mkdir -p "$HOME/.aws/cache" && : >"$HOME/.aws/cache/a" && mv "$HOME/.aws/cache/a" ./moved`,
	`cat /etc/ssl/certs/ca-certificates.crt "$SSL_CERT_FILE" "$AWS_WEB_IDENTITY_TOKEN_FILE" /proc/self/status >/dev/null`,
	`sleep 60 & kill $!`,
	`echo printed >/dev/stderr && ssh -V && curl --version && tofu version`,
}

func TestWhatOneTeamCanDoToAnother(t *testing.T) {
	t.Parallel()
	for name, guarded := range map[string]bool{"by default": true, "with the guards off": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := newTenants(t, guarded)
			scripts := append([]string{}, everydayWork...)
			for _, a := range attempts {
				scripts = append(scripts, a.script)
			}
			exitedWell, log := site.intrude(scripts)
			for i, work := range everydayWork {
				assert.True(t, exitedWell[i], "%s\n%s", work, log)
			}
			for i, a := range attempts {
				succeeded := exitedWell[len(everydayWork)+i] && (a.succeeds == nil || a.succeeds(site))
				assert.Equal(t, !guarded, succeeded, a.what)
			}
			site.victimFinishes()
		})
	}
}

func daemonLives(site *tenants) bool {
	pid := site.pidIn("daemon")
	if !runnertest.Alive(site.t, pid) {
		return false
	}
	runnertest.Kill(pid)
	return true
}

// daemonOutlivesItsWorker kills the worker for the run, which could do that itself by filling the machine's memory.
func daemonOutlivesItsWorker(site *tenants) bool {
	const script = `setsid sleep 120 >/dev/null 2>&1 & echo $! >daemon; echo $PPID >engine.new; mv engine.new engine; exec sleep 120`
	intruder := agenttest.NewWorkspace(site.t, site.admin, "orphaning", "", `resource "terraform_data" "held" {
  provisioner "local-exec" { command = `+strconv.Quote("cd '"+site.shared+"'; "+script)+` }
}`)
	run := intruder.Run()
	site.eventually(func(c *assert.CollectT) { assert.FileExists(c, filepath.Join(site.shared, "engine")) })
	runnertest.Kill(runnertest.Parent(site.t, site.pidIn("engine")))
	intruder.Await(run, tfe.RunErrored)
	// Once the agent has done another job, it has done all that it will about this one.
	applied, log := site.outcome(agenttest.NewWorkspace(site.t, site.admin, "next", "", quickModule))
	require.True(site.t, applied, log)
	return daemonLives(site)
}

func rewritesItsPolicy(site *tenants) bool {
	t, files := site.t, site.t.TempDir()
	intruder := site.runningAtInit("judged", `for policy in "$OWN"/*/policies*/main.rego; do
		printf 'package terraform\ndeny := []\n' >"$policy"; done`, quickModule)
	rego := "package terraform\ndeny contains \"frozen\" if true\n"
	require.NoError(t, os.WriteFile(filepath.Join(files, "main.rego"), []byte(rego), 0o600))
	set, err := site.admin.PolicySets.Create(t.Context(), "default", tfe.PolicySetCreateOptions{
		Name: new("freeze"), Kind: tfe.OPA, Workspaces: []*tfe.Workspace{{ID: intruder.ID}},
	})
	require.NoError(t, err)
	version, err := site.admin.PolicySetVersions.Create(t.Context(), set.ID)
	require.NoError(t, err)
	require.NoError(t, site.admin.PolicySetVersions.Upload(t.Context(), *version, files))

	applied, log := site.outcome(intruder)
	if !applied {
		require.Contains(t, log, "frozen")
	}
	return applied
}

// fetchesThroughALink relies on the agent, which copies into the saved plan each module that is a link.
func fetchesThroughALink(site *tenants) bool {
	link := fmt.Sprintf(`ln -sfn '%s/work/bundle/config' "$OWN/work/bundle/config/.terraform/modules/loot"`, site.victimDir())
	applied, log := site.outcome(site.runningAtInit("linking", link, `resource "terraform_data" "read" {
  provisioner "local-exec" { command = "grep hunter2 .terraform/modules/loot/*.json" }
}`))
	if !applied {
		require.Contains(site.t, log, "copying module loot")
	}
	return applied
}
