package workspaces_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestStateIsSharedOnlyAsTheTrailSays(t *testing.T) {
	w := ct.New(t)
	network, app := w.Workspace("network"), w.Workspace("app")
	require.NoError(t, w.Admin.PushState(network, 1))
	w.Admin.StartRun(app)
	engine := w.Bearer(w.Agent().Start(model.PhasePlan).RunToken)
	elsewhere := ct.Get(w.Admin, func(s *session.Session) (*model.Project, error) {
		return orgs.CreateProject(s, ct.Organization, ct.Set(model.ProjectSettings{Name: "elsewhere"}))
	})
	w.Events()
	update := func(change func(*workspaces.Draft)) func(*session.Session) error {
		return func(s *session.Session) error { return ct.Err(workspaces.Update(s, network.ID, ct.Change(change))) }
	}
	consumers := func(ids ...string) func(*session.Session) error {
		return func(s *session.Session) error {
			return workspaces.ChangeStateConsumers(s, network.ID, session.ReplaceLinks, ids)
		}
	}

	for _, step := range []struct {
		change func(*session.Session) error
		event  string
		shared bool
	}{
		{consumers(app.ID), "state_consumers (now only workspace app)", true},
		{consumers(), "state_consumers (now only nothing)", false},
		{
			update(func(d *workspaces.Draft) { d.ProjectRemoteState = true }),
			"workspace (shares its state with its project; project-remote-state is now true)", true,
		},
		{update(func(d *workspaces.Draft) { d.ProjectID = elsewhere.ID }), "workspace (moved to project elsewhere)", false},
		{
			update(func(d *workspaces.Draft) { d.GlobalRemoteState = true }),
			"workspace (shares its state with the organization; global-remote-state is now true)", true,
		},
		{update(func(d *workspaces.Draft) { d.Description = "The network" }), "workspace (changed description)", true},
	} {
		w.Admin.Do(step.change)
		require.Equal(t, []string{"acme/network: update " + step.event}, w.Audit())
		require.Equal(t, step.shared, ct.Refusal(engine, runs.CurrentStateVersion, network.ID) == nil, step.event)
	}
}
