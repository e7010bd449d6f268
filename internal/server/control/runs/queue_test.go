package runs_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/pools"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestRunsDoNotFallToAnotherPoolByAccident(t *testing.T) {
	w := ct.New(t)
	web, builtin := w.Workspace("web"), w.Agent()
	pool := ct.Get(w.Admin, func(s *session.Session) (*model.AgentPool, error) {
		return pools.Create(s, ct.Organization, ct.Change(func(d *pools.Draft) { d.Name = "private" }))
	})
	private, err := w.Bearer(w.Token(model.TokenAgent, pool.ID)).Register()
	require.NoError(t, err)
	move := func(mode model.ExecutionMode, poolID string) {
		edit := ct.Change(func(d *workspaces.Draft) { d.ExecutionMode, d.AgentPoolID = mode, poolID })
		w.Admin.Do(func(s *session.Session) error { return ct.Err(workspaces.Update(s, web.ID, edit)) })
	}
	first, second := w.Admin.StartRun(web), w.Admin.StartRun(web)

	move(model.ExecuteAgent, pool.ID)
	require.Nil(t, builtin.Claim())
	private.Plan()

	move(model.ExecuteLocal, "")
	require.Nil(t, builtin.Claim())
	require.Equal(t, model.RunDiscarded, w.Run(first).Status)
	require.Equal(t, model.RunCanceled, w.Run(second).Status)
}
