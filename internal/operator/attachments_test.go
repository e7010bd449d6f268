package operator_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/test/testtools"
)

// TestWorkspaceAttachments takes all that hangs from a workspace through being added, changed and removed.
func TestWorkspaceAttachments(t *testing.T) {
	e, ctx := start(t), t.Context()
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer hook.Close()
	key := pem.EncodeToMemory(&pem.Block{
		Type: "PRIVATE KEY", Bytes: testtools.Must(x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, 32))))(t),
	})
	sshKey := testtools.Must(e.TFE.SSHKeys.Create(ctx, ot.Org, tfe.SSHKeyCreateOptions{Name: new("deploy"), Value: new(string(key))}))(t)
	team := testtools.Must(e.TFE.Teams.Create(ctx, ot.Org, tfe.TeamCreateOptions{Name: new("dev")}))(t)
	task := testtools.Must(e.TFE.RunTasks.Create(ctx, ot.Org, tfe.RunTaskCreateOptions{Name: "scan", URL: hook.URL, Category: "task"}))(t)
	member := testtools.Must(e.TFE.OrganizationMemberships.Create(ctx, ot.Org,
		tfe.OrganizationMembershipCreateOptions{Email: new("dev@example.com")}))(t)
	network := testtools.Must(e.TFE.Workspaces.Create(ctx, ot.Org, tfe.WorkspaceCreateOptions{Name: new("network")}))(t)
	sets := map[string]*tfe.VariableSet{}
	for _, name := range []string{"ours", "theirs", "global"} {
		sets[name] = testtools.Must(e.TFE.VariableSets.Create(ctx, ot.Org,
			&tfe.VariableSetCreateOptions{Name: &name, Global: new(name == "global")}))(t)
	}

	w := newWorkspace(e, "w", `
name: w
sshKey: {name: deploy}
teamAccess: [{team: {name: dev}, access: custom, custom: {runs: apply, variables: write, stateVersions: read-outputs,
  sentinel: read, workspaceLocking: true, runTasks: true}}]
runTasks: [{name: scan, enforcementLevel: mandatory}]
runTriggers: [{name: network}]
remoteStateSharing: {workspaces: [{id: %s}]}
variableSets: [{name: ours}, {id: %s}]
notifications:
  - {name: hook, type: generic, url: %q, token: first, triggers: ["run:errored"]}
  - {name: mail, type: email, enabled: false, emailUsers: [dev@example.com], emailAddresses: [ops@example.com]}`,
		network.ID, sets["global"].ID, hook.URL)
	id := w.Ready().Status.WorkspaceID
	require.NoError(t, e.TFE.VariableSets.ApplyToWorkspaces(ctx, sets["theirs"].ID,
		&tfe.VariableSetApplyToWorkspacesOptions{Workspaces: []*tfe.Workspace{{ID: id}}}))

	access := func() []*tfe.TeamAccess {
		return testtools.Must(e.TFE.TeamAccess.List(ctx, &tfe.TeamAccessListOptions{WorkspaceID: id}))(t).Items
	}
	tasks := func() []*tfe.WorkspaceRunTask {
		return testtools.Must(e.TFE.WorkspaceRunTasks.List(ctx, id, nil))(t).Items
	}
	triggers := func() []*tfe.RunTrigger {
		return testtools.Must(e.TFE.RunTriggers.List(ctx, id, &tfe.RunTriggerListOptions{RunTriggerType: tfe.RunTriggerInbound}))(t).Items
	}
	consumers := func() []*tfe.Workspace {
		return testtools.Must(e.TFE.Workspaces.ListRemoteStateConsumers(ctx, id, nil))(t).Items
	}
	notifications := func() map[string]*tfe.NotificationConfiguration {
		byName := map[string]*tfe.NotificationConfiguration{}
		for _, n := range testtools.Must(e.TFE.NotificationConfigurations.List(ctx, id, nil))(t).Items {
			byName[n.Name] = n
		}
		return byName
	}
	setNames := func() (names []string) {
		for _, set := range testtools.Must(e.TFE.VariableSets.ListForWorkspace(ctx, id, nil))(t).Items {
			names = append(names, set.Name)
		}
		slices.Sort(names)
		return names
	}
	// settled shows that a whole audit finds nothing to write.
	settled := func(outputsName string) {
		e.Proxy.Reset()
		w.Patch(`spec: {outputsName: %s}`, outputsName)
		w.Ready()
		require.Empty(t, e.Proxy.Writes())
	}

	require.Equal(t, sshKey.ID, remoteWorkspace(e, id).SSHKey.ID)
	a := access()[0]
	require.Equal(t, []any{
		team.ID, tfe.RunsPermissionApply, tfe.VariablesPermissionWrite, tfe.StateVersionsPermissionReadOutputs,
		tfe.SentinelMocksPermissionRead, true, true,
	},
		[]any{a.Team.ID, a.Runs, a.Variables, a.StateVersions, a.SentinelMocks, a.WorkspaceLocking, a.RunTasks})
	require.Equal(t, []any{task.ID, tfe.Mandatory, []tfe.Stage{tfe.PostPlan}}, []any{
		tasks()[0].RunTask.ID, tasks()[0].EnforcementLevel, tasks()[0].Stages,
	})
	require.Equal(t, "network", triggers()[0].SourceableName)
	require.Equal(t, network.ID, consumers()[0].ID)
	require.Equal(t, []string{"global", "ours", "theirs"}, setNames())
	n := notifications()
	require.Equal(t, []any{hook.URL, true, []string{"run:errored"}}, []any{n["hook"].URL, n["hook"].Enabled, n["hook"].Triggers})
	require.Equal(t, []any{false, member.User.ID, []string{"ops@example.com"}}, []any{
		n["mail"].Enabled, n["mail"].EmailUsers[0].ID, n["mail"].EmailAddresses,
	})
	settled("one")

	e.Proxy.Reset()
	w.Patch(`
spec:
  teamAccess: [{team: {id: %s}, access: plan}]
  runTasks: [{id: %s, stage: pre_apply}]
  remoteStateSharing: {allWorkspaces: true, workspaces: null}
  notifications:
    - {name: hook, type: generic, url: %q, token: second, triggers: ["run:errored"]}
    - {name: mail, type: email, emailAddresses: [ops@example.com]}`, team.ID, task.ID, hook.URL)
	w.Ready()
	require.Equal(t, tfe.AccessPlan, access()[0].Access)
	require.Equal(t, []any{tfe.Advisory, []tfe.Stage{tfe.PreApply}}, []any{tasks()[0].EnforcementLevel, tasks()[0].Stages})
	require.True(t, remoteWorkspace(e, id).GlobalRemoteState)
	require.Contains(t, e.Proxy.Writes(), "PATCH /api/v2/notification-configurations/"+n["hook"].ID, "only its token changed")
	require.Empty(t, notifications()["mail"].EmailUsers)
	settled("two")

	w.Patch(`spec: {sshKey: null, teamAccess: null, runTasks: null, runTriggers: null, remoteStateSharing: null, variableSets: null, ` +
		`notifications: null}`)
	status := w.Ready().Status
	require.Empty(t, status.VariableSets)
	require.Empty(t, status.SSHKeyID)
	require.Nil(t, remoteWorkspace(e, id).SSHKey)
	require.False(t, remoteWorkspace(e, id).GlobalRemoteState)
	require.Zero(t, len(access())+len(tasks())+len(triggers())+len(consumers())+len(notifications()))
	require.Equal(t, []string{"global", "theirs"}, setNames())
	settled("three")
}
