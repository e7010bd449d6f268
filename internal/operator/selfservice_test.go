package operator_test

import (
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/test/testtools"
)

func TestProject(t *testing.T) {
	e, ctx := start(t), t.Context()
	testtools.Must(e.TFE.Teams.Create(ctx, ot.Org, tfe.TeamCreateOptions{Name: new("dev")}))(t)
	p := newProject(e, "p", `
name: apps
deletionPolicy: soft
teamAccess:
  - team: {name: dev}
    access: custom
    custom: {projectAccess: update, teamManagement: read, createWorkspace: true, deleteWorkspace: true, moveWorkspace: true,
      lockWorkspace: true,
      runs: apply, runTasks: true, sentinelMocks: read, stateVersions: write, variables: write}`)
	id := p.Ready().Status.ID
	access := func() []*tfe.TeamProjectAccess {
		return testtools.Must(e.TFE.TeamProjectAccess.List(ctx, tfe.TeamProjectAccessListOptions{ProjectID: id}))(t).Items
	}
	a := access()[0]
	require.EqualValues(t, "update", a.ProjectAccess.ProjectSettingsPermission)
	require.EqualValues(t, "read", a.ProjectAccess.ProjectTeamsPermission)
	require.Equal(t, &tfe.TeamProjectAccessWorkspacePermissions{
		WorkspaceRunsPermission: "apply", WorkspaceSentinelMocksPermission: "read", WorkspaceStateVersionsPermission: "write",
		WorkspaceVariablesPermission: "write",
		WorkspaceCreatePermission:    true, WorkspaceLockingPermission: true, WorkspaceMovePermission: true, WorkspaceDeletePermission: true,
		WorkspaceRunTasksPermission: true,
	}, a.WorkspaceAccess)
	e.Proxy.Reset()
	p.Resync()
	require.Empty(t, e.Proxy.Writes())

	p.Patch(`spec: {name: services, teamAccess: [{team: {name: dev}, access: maintain}]}`)
	require.Equal(t, "services", p.Ready().Status.Name)
	require.Equal(t, tfe.TeamProjectAccessMaintain, access()[0].Access)
	require.NoError(t, e.TFE.TeamProjectAccess.Remove(ctx, access()[0].ID))
	e.Eventually(func(c *assert.CollectT) { assert.Len(c, access(), 1) })

	w := newWorkspace(e, "w", "name: w\nproject: {name: services}\ndeletionPolicy: soft")
	w.Ready()
	p.Delete()
	require.Contains(t, p.Message(reconcile.ReasonNotEmpty), `still holds workspaces, such as "w"`)
	w.Delete()
	p.Gone()
	_, err := e.TFE.Projects.Read(ctx, id)
	require.ErrorIs(t, err, tfe.ErrResourceNotFound)
}

func TestVariableSet(t *testing.T) {
	e, ctx := start(t), t.Context()
	e.SetSecret("cloud", "key", "first")
	s := newVariableSet(e, "s", `
name: cloud
description: Credentials
priority: true
deletionPolicy: destroy
projects: [{name: apps}]
terraformVariables: [{name: region, value: north}]
environmentVariables: [{name: KEY, valueFrom: {secretKeyRef: {name: cloud, key: key}}}]`)
	projectID := newProject(e, "p", "name: apps").Ready().Status.ID
	id := s.Ready().Status.ID
	values := func() map[string]string {
		all := map[string]string{}
		for _, v := range testtools.Must(e.TFE.VariableSetVariables.List(ctx, id, nil))(t).Items {
			all[string(v.Category)+"/"+v.Key] = v.Value
		}
		return all
	}
	set := testtools.Must(e.TFE.VariableSets.Read(ctx, id, nil))(t)
	require.Equal(t, []any{"Credentials", true, false, projectID}, []any{set.Description, set.Priority, set.Global, set.Projects[0].ID})
	require.Equal(t, map[string]string{"terraform/region": "north", "env/KEY": "first"}, values())

	e.SetSecret("cloud", "key", "second")
	e.Eventually(func(c *assert.CollectT) { assert.Equal(c, "second", values()["env/KEY"]) })

	s.Patch(`spec: {global: true, projects: null, terraformVariables: null}`)
	s.Ready()
	require.True(t, testtools.Must(e.TFE.VariableSets.Read(ctx, id, nil))(t).Global)
	require.Len(t, values(), 1)

	s.Patch(`spec: {deletionPolicy: retain}`)
	s.Delete()
	s = newVariableSet(e, "other", "name: cloud\nadoptionPolicy: safe\ndeletionPolicy: destroy")
	s.Says(`would delete: its use by every workspace, variable "env/KEY"`)
	s.Patch(`spec: {adoptionPolicy: force}`)
	s.Ready()
	s.Delete()
	s.Gone()
	_, err := e.TFE.VariableSets.Read(ctx, id, nil)
	require.ErrorIs(t, err, tfe.ErrResourceNotFound)
}

func TestATeamStaysInsideItsProject(t *testing.T) {
	e := withAgent(t)
	team := testtools.Must(e.TFE.Teams.Create(t.Context(), ot.Org, tfe.TeamCreateOptions{Name: new("web")}))(t)
	e.SetSecret("team", "token", testtools.Must(e.TFE.TeamTokens.Create(t.Context(), team.ID))(t).Token)
	newProject(e, "web", "name: web\nteamAccess: [{team: {name: web}, access: maintain}]").Ready()
	other := newProject(e, "other", "name: other").Ready().Status.ID
	newVariableSet(e, "s", "name: s\nprojects: [{name: web}]\nterraformVariables: [{name: text, value: inherited}]").Ready()

	const asTeam = "token: {secretKeyRef: {name: team, key: token}}\n"
	newModule(e, "m", asTeam+`
workspace: {name: inside}
managedWorkspace: {project: {name: web}, applyMethod: auto}
module: {source: %q}
variables: [{name: text}]
outputs: [{name: text}]`, e.Source(echo)).Ready()
	require.Equal(t, "inherited", configMap(e, "m-module-outputs").Get().Data["text"])

	require.Contains(t, newWorkspace(e, "by-id", asTeam+"name: a\nproject: {id: %s}", other).Message(reconcile.ReasonNotFound),
		"may not create workspaces in this project")
	require.Contains(t, newWorkspace(e, "by-default", asTeam+"name: b").Message(reconcile.ReasonNotFound),
		"may not create workspaces in this project")
	require.Len(t, testtools.Must(e.TFE.Workspaces.List(t.Context(), ot.Org, nil))(t).Items, 1)
}
