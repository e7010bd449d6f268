package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/agent/agenttest"
	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/test/testtools"
)

// team returns a client with the role "maintain" on the default project, and its token.
func (s *tenants) team() (*tfe.Client, string) {
	t, ctx := s.t, s.t.Context()
	if s.teamToken == "" {
		team := testtools.Must(s.admin.Teams.Create(ctx, "default", tfe.TeamCreateOptions{Name: new("web")}))(t)
		testtools.Must(s.admin.TeamProjectAccess.Add(ctx, tfe.TeamProjectAccessAddOptions{
			Access: tfe.TeamProjectAccessMaintain, Team: team, Project: &tfe.Project{ID: s.victim.Project.ID},
		}))(t)
		s.teamToken = testtools.Must(s.admin.TeamTokens.Create(ctx, team.ID))(t).Token
	}
	config := &tfe.Config{Address: s.getenv("TFE_ADDRESS"), Token: s.teamToken, HTTPClient: s.http()}
	return testtools.Must(tfe.NewClient(config))(t), s.teamToken
}

// patch has the administrator set attributes that go-tfe lacks.
func (s *tenants) patch(kind, id, attributes string) {
	body := strings.NewReader(fmt.Sprintf(`{"data": {"type": %q, "attributes": %s}}`, kind, attributes))
	address := s.getenv("TFE_ADDRESS") + "/api/v2/" + kind + "/" + id
	request := testtools.Must(http.NewRequestWithContext(s.t.Context(), http.MethodPatch, address, body))(s.t)
	request.Header.Set("Authorization", "Bearer administrator")
	request.Header.Set("Content-Type", "application/vnd.api+json")
	response, err := s.http().Do(request)
	require.NoError(s.t, err)
	require.NoError(s.t, response.Body.Close())
	require.Equal(s.t, http.StatusOK, response.StatusCode)
}

// judge puts a workspace under a set with one check, whose settings lack their enforcement. With the guards off it is advisory.
func (s *tenants) judge(w *agenttest.Workspace, kind, settings string) {
	set := testtools.Must(s.admin.PolicySets.Create(s.t.Context(), "default", tfe.PolicySetCreateOptions{
		Name: &w.Name, Kind: tfe.OPA, Workspaces: []*tfe.Workspace{{ID: w.ID}},
	}))(s.t)
	enforcement := map[bool]string{true: "mandatory", false: "advisory"}[s.guarded]
	checks := fmt.Sprintf(`{"enforcement": %q, %s}`, enforcement, settings)
	if kind == "policies" {
		checks = "[" + checks + "]"
		files := s.t.TempDir()
		rego := "package terraform\ndeny contains \"frozen\" if true\n"
		require.NoError(s.t, os.WriteFile(filepath.Join(files, "main.rego"), []byte(rego), 0o600))
		version := testtools.Must(s.admin.PolicySetVersions.Create(s.t.Context(), set.ID))(s.t)
		require.NoError(s.t, s.admin.PolicySetVersions.Upload(s.t.Context(), *version, files))
	}
	s.patch("policy-sets", set.ID, fmt.Sprintf(`{"checks": {%q: %s}}`, kind, checks))
}

func (s *tenants) freeze(w *agenttest.Workspace) { s.judge(w, "policies", `"path": "."`) }

// takesAPool leaves a pool with an agent, and a workspace that has been given it, to staysInAPool.
func takesAPool(site *tenants) bool {
	t, ctx := site.t, site.t.Context()
	options := tfe.AgentPoolCreateOptions{Name: new("data-only")}
	if !site.guarded {
		options.OrganizationScoped = new(true)
	}
	pool := testtools.Must(site.admin.AgentPools.Create(ctx, "default", options))(t)
	token := testtools.Must(site.admin.AgentTokens.Create(ctx, pool.ID, tfe.AgentTokenCreateOptions{Description: new("main")}))(t)
	operatortest.StartProcess(t, []string{loamBinary(), "agent", "--data-dir", t.TempDir()},
		"TFC_ADDRESS="+site.getenv("TFE_ADDRESS"), "SSL_CERT_FILE="+site.getenv("SSL_CERT_FILE"), "TFC_AGENT_TOKEN="+token.Token)

	team, _ := site.team()
	intruder := agenttest.NewWorkspace(t, team, "squatting", "", quickModule)
	choice := tfe.WorkspaceUpdateOptions{ExecutionMode: new("agent"), AgentPoolID: &pool.ID}
	if _, err := team.Workspaces.UpdateByID(ctx, intruder.ID, choice); err != nil {
		require.ErrorContains(t, err, "does not allow")
		testtools.Must(site.admin.Workspaces.UpdateByID(ctx, intruder.ID, choice))(t)
		return false
	}
	applied, log := site.outcome(intruder)
	require.True(t, applied, log)
	return true
}

func staysInAPool(site *tenants) bool {
	intruder := agenttest.OpenWorkspace(site.t, site.admin, "squatting")
	intruder.Upload(`resource "terraform_data" "again" {}`)
	if site.guarded {
		site.patch("agent-pools", intruder.AgentPool.ID, `{"organization-scoped": false}`)
	}
	applied, log := site.outcome(intruder)
	if !applied {
		require.Contains(site.t, log, "no longer allows")
	}
	return applied
}

func appliesLocally(site *tenants) bool {
	t, dir := site.t, site.t.TempDir()
	team, token := site.team()
	w := agenttest.NewWorkspace(t, team, "local", "", quickModule)
	testtools.Must(team.Workspaces.UpdateByID(t.Context(), w.ID, tfe.WorkspaceUpdateOptions{ExecutionMode: new("local")}))(t)
	site.freeze(w)
	config := fmt.Sprintf(`terraform {
  cloud {
    hostname     = %q
    token        = %q
    organization = "default"
    workspaces { name = "local" }
  }
}
`, strings.TrimPrefix(site.getenv("TFE_ADDRESS"), "https://"), token)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(config+quickModule), 0o600))
	site.run("tofu", "-chdir="+dir, "init")
	output, err := site.try("", "tofu", "-chdir="+dir, "apply", "-auto-approve", "-no-color")
	if err != nil {
		require.Contains(t, fmt.Sprint(output, err), "mandatory")
		require.NotContains(t, output, "Creating")
	}
	return err == nil
}

func appliesDuringAFreeze(site *tenants) bool {
	team, _ := site.team()
	w := agenttest.NewWorkspace(site.t, team, "frozen", "", quickModule)
	run := w.RunWith(tfe.RunCreateOptions{AutoApply: new(false)})
	w.Await(run, tfe.RunPlanned)
	site.freeze(w)
	require.NoError(site.t, team.Runs.Apply(site.t.Context(), run, tfe.RunApplyOptions{}))
	applied, log := site.outcomeOf(w, run)
	require.Contains(site.t, log, "judge it again")
	require.Equal(site.t, applied, len(w.Resources()) > 0)
	return applied
}

func usesForbiddenSources(site *tenants) bool {
	t := site.t
	module := func(name, mainTF string) string {
		repository := filepath.Join(site.shared, name)
		require.NoError(t, os.MkdirAll(repository, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(repository, "main.tf"), []byte(mainTF), 0o600))
		runnertest.Commit(t, repository)
		return fmt.Sprintf("module \"m\" { source = \"git::file://%s\" }\n", repository)
	}
	w := agenttest.NewWorkspace(t, site.admin, "sourcing", "", module("catalog/net", module("foreign", `resource "random_pet" "a" {}`)))
	site.judge(w, "sources", fmt.Sprintf(`"modules": ["git::file://%s/catalog/*"], "providers": ["hashicorp/aws"]`, site.shared))
	_, log := site.outcome(w)
	require.Contains(t, log, "/foreign is not among")
	require.Contains(t, log, "hashicorp/random is not among")
	require.NotContains(t, log, "/catalog/net is not among")
	return strings.Contains(log, "random_pet.a")
}

func forcesALock(site *tenants) bool {
	t, ctx := site.t, site.t.Context()
	team, _ := site.team()
	w := agenttest.NewWorkspace(t, team, "locked", "", quickModule)
	holder := map[bool]*tfe.Client{true: site.admin, false: team}[site.guarded]
	testtools.Must(holder.Workspaces.Lock(ctx, w.ID, tfe.WorkspaceLockOptions{}))(t)
	run := w.Run()
	if _, err := team.Workspaces.ForceUnlock(ctx, w.ID); err != nil {
		require.ErrorContains(t, err, "only an owner")
		w.Await(run, tfe.RunPending)
		return false
	}
	applied, _ := site.outcomeOf(w, run)
	return applied
}

// holdsAnAgent has an organization of its own, as a limit on the first would also end the victim's apply.
func holdsAnAgent(site *tenants) bool {
	t, ctx, dir := site.t, site.t.Context(), site.t.TempDir()
	testtools.Must(site.admin.Organizations.Create(ctx, tfe.OrganizationCreateOptions{Name: new("slow"), Email: new("ops@example.com")}))(t)
	w := testtools.Must(site.admin.Workspaces.Create(ctx, "slow", tfe.WorkspaceCreateOptions{Name: new("slow"), AutoApply: new(true)}))(t)
	begun, release := filepath.Join(site.shared, "begun"), filepath.Join(site.shared, "release")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.tf"), fmt.Appendf(nil, `resource "terraform_data" "held" {
  provisioner "local-exec" { command = ": >'%s'; until [ -e '%s' ]; do sleep 0.1; done" }
}`, begun, release), 0o600))
	t.Cleanup(func() { require.NoError(t, os.WriteFile(release, nil, 0o600)) })
	version := testtools.Must(site.admin.ConfigurationVersions.Create(ctx, w.ID, tfe.ConfigurationVersionCreateOptions{}))(t)
	require.NoError(t, site.admin.ConfigurationVersions.Upload(ctx, version.UploadURL, dir))
	site.eventually(func(c *assert.CollectT) { assert.FileExists(c, begun) })
	if site.guarded {
		site.patch("organizations", "slow", `{"apply-timeout": "1s"}`)
	} else {
		require.NoError(t, os.WriteFile(release, nil, 0o600))
	}
	var run *tfe.Run
	site.eventually(func(c *assert.CollectT) {
		run = testtools.Must(site.admin.Runs.List(ctx, w.ID, nil))(t).Items[0]
		require.NotEqual(c, tfe.RunApplying, run.Status)
	})
	require.Equal(t, 1, testtools.Must(site.admin.Workspaces.ReadByID(ctx, w.ID))(t).ResourceCount, "its state was saved")
	return run.Status == tfe.RunApplied
}
