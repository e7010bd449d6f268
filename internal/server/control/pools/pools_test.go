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

func TestWhoMayUseAPool(t *testing.T) {
	w := ct.New(t)
	pool, web, other := newPool(w), w.Workspace("web"), w.Workspace("other")
	team := w.ProjectAdmin("web", web.ProjectID)
	agent, err := w.Bearer(w.Token(model.TokenAgent, pool.ID)).Register()
	require.NoError(t, err)
	choose := func(d *workspaces.Draft) { d.ExecutionMode, d.AgentPoolID = model.ExecuteAgent, pool.ID }
	limit := func(toAll bool, access model.PoolAccess) {
		edit := ct.Change(func(d *pools.Draft) { d.OrganizationScoped, d.Access = toAll, access })
		w.Admin.Do(func(s *session.Session) error { return ct.Err(pools.Update(s, pool.ID, edit)) })
	}

	require.ErrorContains(t, team.Edit(web, choose), "does not allow workspace web")
	require.NoError(t, w.Admin.Edit(web, choose))
	require.NoError(t, team.Edit(web, func(d *workspaces.Draft) { d.AutoApply = true }), "it keeps what it was given")
	run := team.StartRun(web)
	agent.Plan()

	w.Events()
	limit(false, model.PoolAccess{AllowedWorkspaces: []string{other.ID}})
	require.Equal(t, []string{"acme: update agent_pool (open to workspace other)"}, w.Audit())
	require.Nil(t, agent.Claim(), "the apply was queued before the pool was narrowed")
	require.Contains(t, w.Run(run).Error, `"private" no longer allows web`)
	require.ErrorContains(t, w.Admin.Try(func(s *session.Session) error { return pools.Delete(s, pool.ID) }), "still used")

	limit(true, model.PoolAccess{ExcludedWorkspaces: []string{other.ID}})
	require.ErrorContains(t, w.Admin.Edit(other, choose), "does not allow")
	limit(false, model.PoolAccess{AllowedProjects: []string{web.ProjectID}})
	require.NoError(t, team.Edit(other, choose))
	require.Equal(t, team.StartRun(other), agent.Claim().Run.ID)
}

func TestAComponentGoesByItsStack(t *testing.T) {
	component := &model.Workspace{ID: "ws-1", StackID: "st-1"}
	require.True(t, new(model.AgentPool).Admits(component, model.PoolAccess{AllowedWorkspaces: []string{"st-1"}}))
	open := &model.AgentPool{AgentPoolSettings: model.AgentPoolSettings{OrganizationScoped: true}}
	require.False(t, open.Admits(component, model.PoolAccess{ExcludedWorkspaces: []string{"st-1"}}))
}
