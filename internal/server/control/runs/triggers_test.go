package runs_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestApplyStartsTheFollowerWhichWaitsForApproval(t *testing.T) {
	w := ct.New(t)
	autoApply := func(d *workspaces.Draft) { d.AutoApply = true }
	network, app, agent := w.Workspace("network", autoApply), w.Workspace("app", autoApply), w.Agent()
	trigger := ct.Get(w.Admin, func(s *session.Session) (*model.RunTrigger, error) {
		return runs.CreateRunTrigger(s, app.ID, network.ID)
	})
	err := w.Admin.Try(func(s *session.Session) error { return ct.Err(runs.CreateRunTrigger(s, network.ID, app.ID)) })
	require.ErrorContains(t, err, "cycle")

	w.Admin.StartRun(network)
	agent.Plan()
	require.Empty(t, w.Reread(app).CurrentRunID)
	agent.Apply(ct.State(1))
	agent.Plan()
	require.Equal(t, model.RunPlanned, w.Run(w.Reread(app).CurrentRunID).Status)

	w.Admin.Do(func(s *session.Session) error { return runs.DeleteRunTrigger(s, trigger.ID) })
	require.Subset(t, w.Audit(), []string{
		"acme/app: create run_trigger (follows workspace network)", "acme/app: destroy run_trigger (followed workspace network)",
	})
}
