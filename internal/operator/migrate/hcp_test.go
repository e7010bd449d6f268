package migrate_test

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/migrate/hcp"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/test/testtools"
)

func history(t *testing.T, api *tfe.Client, name string) (states []string) {
	t.Helper()
	for _, version := range testtools.Must(api.StateVersions.List(t.Context(),
		&tfe.StateVersionListOptions{Organization: ot.Org, Workspace: name}))(t).Items {
		states = append(states, string(testtools.Must(api.StateVersions.Download(t.Context(), version.DownloadURL))(t)))
	}
	return states
}

func pushState(t *testing.T, api *tfe.Client, id, lineage string, serial int64) {
	t.Helper()
	raw := fmt.Appendf(nil, `{"version": 4, "serial": %d, "lineage": %q}`, serial, lineage)
	testtools.Must(api.Workspaces.Lock(t.Context(), id, tfe.WorkspaceLockOptions{}))(t)
	testtools.Must(api.StateVersions.Upload(t.Context(), id, tfe.StateVersionUploadOptions{
		RawState: raw, StateVersionCreateOptions: tfe.StateVersionCreateOptions{
			Serial: &serial, MD5: new(fmt.Sprintf("%x", md5.Sum(raw))), Force: new(true),
		},
	}))(t)
	testtools.Must(api.Workspaces.Unlock(t.Context(), id))(t)
}

func TestFromHCP(t *testing.T) {
	t.Parallel()
	ctx, from, to := t.Context(), ot.New(t), ot.New(t)
	from.Proxy.HideLoam()
	from.StartAgent()
	stop := from.StartOperator()

	// What the cluster manages.
	from.SetSecret("db", "password", "from-a-secret")
	project := ot.Create[*v1alpha2.Project](from, "retail", "name: retail")
	pool := ot.Create[*v1alpha2.AgentPool](from, "inside", "{name: inside, agentTokens: [{name: first}]}")
	set := ot.Create[*v1alpha1.VariableSet](from, "shared",
		"{name: shared, projects: [{id: %s}], environmentVariables: [{name: REGION, value: north}]}", project.Ready().Status.ID)
	workspace := ot.Create[*v1alpha2.Workspace](from, "web", `{name: web, applyMethod: auto, tags: [prod], project: {id: %s},
  terraformVariables: [{name: text, value: %[1]s}, {name: password, sensitive: true, valueFrom: {secretKeyRef: {name: db,
    key: password}}}]}`, project.Ready().Status.ID)
	module := ot.Create[*v1alpha2.Module](from, "web",
		"{workspace: {name: web}, module: {source: %q}, variables: [{name: text}, {name: password}], outputs: [{name: text}]}",
		from.Source(thing))
	oldProject := project.Ready().Status.ID
	oldPool := pool.Ready().Status.AgentPoolID
	ran := module.Ready().Status.Run.ID
	web := workspace.Ready().Status.WorkspaceID
	set.Ready()
	const rules = `files: {main.rego: "package terraform\ndeny contains 1 if false"}`
	global := ot.Create[*v1alpha1.PolicySet](from, "global", "{name: global, global: true, %s}", rules)
	scoped := ot.Create[*v1alpha1.PolicySet](from, "scoped", "{name: scoped, projects: [{id: %s}], %s}", oldProject, rules)
	token := ot.Create[*v1alpha2.AgentToken](from, "extra", "{agentPool: {id: %s}, secretName: extra, agentTokens: [{name: second}]}",
		oldPool)
	collector := ot.Create[*v1alpha2.RunsCollector](from, "runs", "{agentPool: {id: %s}}", oldPool)
	global.Ready()
	scoped.Ready()
	token.Ready()
	collector.Ready()
	oldToken := ot.Object[*corev1.Secret](from, "extra").Get().Data["second"]

	// What it does not.
	loose := testtools.Must(from.TFE.Workspaces.Create(ctx, ot.Org,
		tfe.WorkspaceCreateOptions{Name: new("loose"), ExecutionMode: new("agent"), AgentPoolID: &oldPool}))(t)
	pushState(t, from.TFE, loose.ID, "first", 7)
	pushState(t, from.TFE, loose.ID, "second", 1)
	setVariable(t, from.TFE, loose.ID, tfe.CategoryEnv, "PLAIN", "two\nlines ", false)
	setVariable(t, from.TFE, loose.ID, tfe.CategoryEnv, "API_KEY", "unreadable", true)
	keys := testtools.Must(from.TFE.VariableSets.Create(ctx, ot.Org,
		&tfe.VariableSetCreateOptions{Name: new("keys"), Global: new(false), Priority: new(true)}))(t)
	testtools.Must(from.TFE.VariableSetVariables.Create(ctx, keys.ID,
		&tfe.VariableSetVariableCreateOptions{
			Key: new("CLOUD"), Value: new("unreadable"), Category: new(tfe.CategoryEnv), Sensitive: new(true),
		}))(t)
	require.NoError(t, from.TFE.VariableSets.ApplyToWorkspaces(ctx, keys.ID,
		&tfe.VariableSetApplyToWorkspacesOptions{Workspaces: []*tfe.Workspace{{ID: loose.ID}}}))
	testtools.Must(from.TFE.RunTriggers.Create(ctx, loose.ID, tfe.RunTriggerCreateOptions{Sourceable: &tfe.Workspace{ID: web}}))(t)
	require.NoError(t, from.TFE.Workspaces.AddRemoteStateConsumers(ctx, web,
		tfe.WorkspaceAddRemoteStateConsumersOptions{Workspaces: []*tfe.Workspace{{ID: loose.ID}}}))
	testtools.Must(from.TFE.NotificationConfigurations.Create(ctx, loose.ID, tfe.NotificationConfigurationCreateOptions{
		Name: new("chat"), Enabled: new(false), DestinationType: new(tfe.NotificationDestinationTypeSlack),
		URL: new("https://127.0.0.1:1/hook"),
	}))(t)
	testtools.Must(from.TFE.Workspaces.AddTagBindings(ctx, loose.ID,
		tfe.WorkspaceAddTagBindingsOptions{TagBindings: []*tfe.TagBinding{{Key: "tier", Value: "gold"}}}))(t)
	testtools.Must(from.TFE.Projects.AddTagBindings(ctx, oldProject,
		tfe.ProjectAddTagBindingsOptions{TagBindings: []*tfe.TagBinding{{Key: "unit", Value: "shop"}}}))(t)

	authorities := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(authorities, slices.Concat(from.Options.Server.CA, to.Options.Server.CA), 0o644))
	s := newShell(t, "KUBECONFIG="+from.Kubeconfig(), "SSL_CERT_FILE="+authorities, "TFE_ADDRESS="+to.Server.URL,
		"TFE_TOKEN="+to.Server.Token, "TFE_SOURCE_TOKEN="+from.Server.Token)
	preview := []string{"hcp", "--from", from.Server.URL, "--org", ot.Org}
	approved := slices.Concat(preview, []string{"--auto-approve"})

	out := s.run(0, "", preview...)
	for _, want := range []string{
		"loose; variables: 2; state versions: 2", `workspace "loose": API_KEY (env)`, `variable set "keys": CLOUD (env)`,
		`workspace "loose": notifications`,
		`workspace "web": password (terraform); the operator sets it from Workspace ` + from.Namespace + "/web", "Nothing was changed",
		"PolicySet " + from.Namespace + "/global",
	} {
		assert.Contains(t, out, want)
	}
	assert.Empty(t, testtools.Must(to.TFE.Workspaces.List(ctx, ot.Org, nil))(t).Items)

	clash := testtools.Must(to.TFE.Workspaces.Create(ctx, ot.Org, tfe.WorkspaceCreateOptions{Name: new("web")}))(t)
	assert.Contains(t, s.run(1, "", approved...), `a workspace "web" that is no copy`)
	require.NoError(t, to.TFE.Workspaces.DeleteByID(ctx, clash.ID))

	// The operator still runs against the source. The source gets a newer state between two attempts.
	s.killAt(`Workspace "loose" is`, append(approved, "--no-cluster")...)
	pushState(t, from.TFE, loose.ID, "second", 2)
	assert.Greater(t, s.killAfterEachWrite(from.Config, approved...), 5)
	var report hcp.Copy
	require.NoError(t, json.Unmarshal(testtools.Must(s.command(append(approved, "--json")...).Output())(t), &report))
	assert.Equal(t, []string{"loose"}, report.Locked)
	for _, item := range report.Workspaces {
		want := history(t, from.TFE, item.Name)
		assert.Equal(t, want, history(t, to.TFE, item.Name))
		assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(want[0]))), item.StateSHA256)
	}

	copied := testtools.Must(to.TFE.Workspaces.Read(ctx, ot.Org, "loose"))(t)
	newProject := project.Get().Status.ID
	assert.True(t, copied.Locked)
	assert.Equal(t, pool.Get().Status.AgentPoolID, copied.AgentPool.ID)
	assert.Equal(t, "two\nlines ", variables(t, to.TFE, copied.ID)["PLAIN"].Value)
	assert.NotContains(t, variables(t, to.TFE, copied.ID), "API_KEY")
	assert.Equal(t, "gold", testtools.Must(to.TFE.Workspaces.ListTagBindings(ctx, copied.ID))(t)[0].Value)
	assert.Equal(t, "shop", testtools.Must(to.TFE.Projects.ListTagBindings(ctx, newProject))(t)[0].Value)
	assert.Len(t, testtools.Must(to.TFE.RunTriggers.List(ctx, copied.ID,
		&tfe.RunTriggerListOptions{RunTriggerType: tfe.RunTriggerInbound}))(t).Items, 1)
	assert.Len(t, testtools.Must(to.TFE.Workspaces.ListRemoteStateConsumers(ctx, workspace.Get().Status.WorkspaceID, nil))(t).Items, 1)

	// Once the values are set, another run unlocks it.
	setVariable(t, to.TFE, copied.ID, tfe.CategoryEnv, "API_KEY", "again", true)
	newKeys := testtools.Must(to.TFE.VariableSets.ListForWorkspace(ctx, copied.ID, nil))(t).Items[0]
	assert.True(t, newKeys.Priority)
	testtools.Must(to.TFE.VariableSetVariables.Create(ctx, newKeys.ID,
		&tfe.VariableSetVariableCreateOptions{Key: new("CLOUD"), Value: new("again"), Category: new(tfe.CategoryEnv), Sensitive: new(true)}))(t)
	out = s.run(0, "", approved...)
	assert.False(t, testtools.Must(to.TFE.Workspaces.ReadByID(ctx, copied.ID))(t).Locked)

	// A lock that someone else has taken since stays, even with the same token.
	testtools.Must(to.TFE.Workspaces.Lock(ctx, copied.ID, tfe.WorkspaceLockOptions{Reason: new("mine")}))(t)
	s.run(0, "", approved...)
	testtools.Must(to.TFE.Workspaces.Unlock(ctx, copied.ID))(t)

	// The switch, as the command tells it.
	stop()
	assert.Contains(t, out, from.Namespace+"/"+ot.TokenSecret)
	from.SetSecret(ot.TokenSecret, "token", to.Server.Token)
	from.Options.Server = to.Options.Server
	to.StartAgent()
	from.StartOperator()
	kubectl(from, strings.Fields(regexp.MustCompile(`kubectl (annotate .*)`).FindStringSubmatch(out)[1])...)
	assert.Equal(t, newProject, project.Ready().Status.ID)
	assert.Equal(t, newProject, set.Ready().Spec.Projects[0].ID)
	newPool := pool.Ready().Status.AgentPoolID
	assert.Equal(t, []string{newPool, newPool}, []string{token.Ready().Status.AgentPool.ID, collector.Ready().Status.AgentPool.ID})
	assert.Len(t, testtools.Must(to.TFE.AgentTokens.List(ctx, newPool))(t).Items, 2)
	assert.NotEqual(t, oldToken, ot.Object[*corev1.Secret](from, "extra").Get().Data["second"])
	guard := testtools.Must(to.TFE.PolicySets.Read(ctx, global.Ready().Status.ID))(t)
	assert.True(t, guard.Global && guard.CurrentVersion != nil)
	assert.Equal(t, newProject, testtools.Must(to.TFE.PolicySets.Read(ctx, scoped.Ready().Status.ID))(t).Projects[0].ID)
	assert.Equal(t, ran, module.Ready().Status.Run.ID)
	moved := workspace.Ready()
	assert.Equal(t, []string{newProject, oldProject}, []string{moved.Spec.Project.ID, moved.Spec.TerraformVariables[0].Value})
	assert.Len(t, testtools.Must(to.TFE.Workspaces.List(ctx, ot.Org, nil))(t).Items, 2)

	module.Patch("spec: {restartedAt: now}")
	assert.Equal(t, string(tfe.RunPlannedAndFinished), module.Ready().Status.Run.Status)
	assert.Equal(t, state(t, from.TFE, web), state(t, to.TFE, moved.Status.WorkspaceID))
	assert.Equal(t, oldProject, ot.Object[*corev1.ConfigMap](from, "web-module-outputs").Get().Data["text"])

	// An organization that the destination lacks is made, with its default project.
	acme := testtools.Must(from.TFE.Organizations.Create(ctx,
		tfe.OrganizationCreateOptions{Name: new("acme"), Email: new("ops@example.com")}))(t)
	testtools.Must(from.TFE.Projects.Update(ctx, acme.DefaultProject.ID, tfe.ProjectUpdateOptions{Name: new("main")}))(t)
	testtools.Must(from.TFE.Workspaces.Create(ctx, "acme", tfe.WorkspaceCreateOptions{Name: new("empty")}))(t)
	s.run(0, "yes\n", "hcp", "--from", from.Server.URL, "--org", "acme")
	projects := testtools.Must(to.TFE.Projects.List(ctx, "acme", nil))(t).Items
	require.Len(t, projects, 1)
	assert.Equal(t, []string{"main", projects[0].ID}, []string{
		projects[0].Name, testtools.Must(to.TFE.Workspaces.Read(ctx, "acme", "empty"))(t).Project.ID,
	})

	// Both sides have moved on, each in its own way.
	pushState(t, from.TFE, loose.ID, "second", 3)
	pushState(t, to.TFE, copied.ID, "second", 4)
	assert.Contains(t, s.run(1, "", append(approved, "--no-cluster")...), "the two histories have parted")
	assert.Contains(t, state(t, to.TFE, copied.ID), `"serial": 4`)
}
