package session_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestEventsOfOneRequestKeepTheirOrder(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	writer := w.Granted("write", web)
	writer.Origin = "Module team-a/web"
	w.Events()

	require.NoError(t, writer.PushState(web, 1))
	var actions []string
	for _, e := range w.Events() {
		actions = append(actions, e.Action+" "+e.ResourceType)
		require.Equal(t, []string{ct.Organization, web.ID, "web"}, []string{e.Organization, e.WorkspaceID, e.WorkspaceName})
		require.Equal(t, []string{"api-team_write", writer.Token().ID, writer.Origin}, []string{e.ActorName, e.TokenID, e.Origin})
	}
	require.Equal(t, []string{"lock workspace", "create state_version", "unlock workspace"}, actions)

	require.ErrorIs(t, writer.PushState(web, 0), model.ErrConflict)
	require.Empty(t, w.Events(), "a refused request leaves none")
}

func TestEventNamesNothingOfAnotherOrganization(t *testing.T) {
	w := ct.New(t)
	theirs := w.Workspace("merger")
	rival := w.OtherOrganization("rival")
	own := ct.Get(rival, func(s *session.Session) (*model.Workspace, error) {
		return workspaces.Create(s, "rival", nil, ct.Change(func(d *workspaces.Draft) { d.Name = "own" }))
	})
	w.Events()

	rival.Do(func(s *session.Session) error {
		return workspaces.ChangeStateConsumers(s, own.ID, session.RemoveLinks, []string{theirs.ID, theirs.ProjectID})
	})
	require.Equal(t, []string{"rival/own: update state_consumers (removed " + theirs.ID + ", " + theirs.ProjectID + ")"}, w.Audit())
}
