package pools_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/pools"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func newPool(w *ct.World) *model.AgentPool {
	return ct.Get(w.Admin, func(s *session.Session) (*model.AgentPool, error) {
		return pools.Create(s, ct.Organization, ct.Change(func(d *pools.Draft) { d.Name = "private" }))
	})
}

func TestPoolKeepsTheWorkspacesThatUseIt(t *testing.T) {
	w := ct.New(t)
	pool := newPool(w)
	web := w.Workspace("web", func(d *workspaces.Draft) { d.ExecutionMode, d.AgentPoolID = model.ExecuteAgent, pool.ID })
	other := w.Workspace("other")
	w.Events()
	limit := func(toAll bool, access model.PoolAccess) error {
		edit := ct.Change(func(d *pools.Draft) { d.OrganizationScoped, d.Access = toAll, access })
		return w.Admin.Try(func(s *session.Session) error { return ct.Err(pools.Update(s, pool.ID, edit)) })
	}

	require.ErrorContains(t, limit(false, model.PoolAccess{AllowedWorkspaces: []string{other.ID}}), "workspace web uses the pool")
	require.ErrorContains(t, limit(true, model.PoolAccess{ExcludedWorkspaces: []string{web.ID}}), "workspace web uses the pool")
	require.ErrorContains(t, w.Admin.Try(func(s *session.Session) error { return pools.Delete(s, pool.ID) }), "still used")

	require.NoError(t, limit(true, model.PoolAccess{ExcludedWorkspaces: []string{other.ID}}))
	require.NoError(t, limit(false, model.PoolAccess{AllowedWorkspaces: []string{web.ID}}))
	require.Equal(t, []string{
		"acme: update agent_pool (open to the organization; closed to workspace other)",
		"acme: update agent_pool (open to workspace web)",
	}, w.Audit())
}
