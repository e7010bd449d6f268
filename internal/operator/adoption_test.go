package operator_test

import (
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/api/v1alpha2"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/test/testtools"
)

func TestAdoptingAWorkspace(t *testing.T) {
	e := withAgent(t)
	remote, _ := seeded(e, "legacy", "kept")
	require.NoError(t, e.TFE.Workspaces.AddTags(t.Context(), remote.ID, tfe.WorkspaceAddTagsOptions{Tags: []*tfe.Tag{{Name: "old"}}}))

	// Even the harshest policy deletes nothing that the object never had.
	clash := newWorkspace(e, "clash", "name: legacy\ndeletionPolicy: force")
	require.Contains(t, clash.Message(reconcile.ReasonNameTaken),
		`already has workspace "legacy" (`+remote.ID+`). Choose another name, or set adoptionPolicy`)
	require.True(t, reconcile.Holds(clash.Get(), v1alpha2.ConditionStalled))
	clash.Delete()
	clash.Gone()

	w := newWorkspace(e, "w", "name: legacy\nadoptionPolicy: safe")
	require.Contains(t, w.Message(reconcile.ReasonNameTaken), `would delete: variable "terraform/text", tag "old"`)
	require.Len(t, remoteVariables(e, remote.ID), 1)

	w.Patch(`spec: {adoptionPolicy: force, terraformVariables: [{name: text, value: kept}]}`)
	require.Equal(t, remote.ID, w.Ready().Status.WorkspaceID)
	require.Empty(t, remoteWorkspace(e, remote.ID).TagNames)
	awaitOutput(e, "w-outputs", "text", "kept")
	require.Len(t, remoteRuns(e, remote.ID), 1)

	rival := newWorkspace(e, "rival", "name: legacy\nadoptionPolicy: force")
	require.Contains(t, rival.Message(reconcile.ReasonNameTaken), "/w already manages")
}

func TestAdoptingAProject(t *testing.T) {
	e, ctx := start(t), t.Context()
	remote := testtools.Must(e.TFE.Projects.Create(ctx, ot.Org, tfe.ProjectCreateOptions{Name: "apps"}))(t)
	team := testtools.Must(e.TFE.Teams.Create(ctx, ot.Org, tfe.TeamCreateOptions{Name: new("dev")}))(t)
	testtools.Must(e.TFE.TeamProjectAccess.Add(ctx,
		tfe.TeamProjectAccessAddOptions{Team: team, Project: remote, Access: tfe.TeamProjectAccessRead}))(t)

	p := newProject(e, "p", "name: apps")
	require.Contains(t, p.Message(reconcile.ReasonNameTaken), "adoptionPolicy")
	p.Patch(`spec: {adoptionPolicy: safe}`)
	require.Contains(t, p.Message(reconcile.ReasonNameTaken), `would delete: access of team "`+team.ID)
	p.Patch(`spec: {teamAccess: [{team: {name: dev}, access: read}]}`)
	require.Equal(t, remote.ID, p.Ready().Status.ID)
}
