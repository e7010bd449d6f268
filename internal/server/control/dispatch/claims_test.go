package dispatch_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/dispatch"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestApplyGetsTheVariablesOfItsPlan(t *testing.T) {
	w := ct.New(t)
	web, agent := w.Workspace("web"), w.Agent()
	owner := workspaces.VariableOwner{WorkspaceID: web.ID}
	size := ct.Get(w.Admin, func(s *session.Session) (*model.Variable, error) {
		return workspaces.CreateVariable(s, owner, ct.Set(model.VariableSettings{Key: "size", Value: "small", Category: model.CategoryInput}))
	})
	run := w.Admin.StartRun(web)
	agent.Plan()
	w.Admin.Do(func(s *session.Session) error { return workspaces.DeleteVariable(s, owner, size.ID) })

	require.NoError(t, w.Admin.Approve(run))
	require.Equal(t, []model.GivenVariable{{VariableSettings: size.VariableSettings}}, agent.Claim().Variables)
}

func TestClaimWhoseAnswerWasLostIsFencedOff(t *testing.T) {
	w := ct.New(t)
	agent := w.Agent()
	w.Admin.StartRun(w.Workspace("web"))
	lost := agent.Claim()
	require.Nil(t, w.Agent().Claim(), "a job has one agent")

	again := agent.Start(model.PhasePlan)
	require.Equal(t, lost.Job.ID, again.Job.ID)
	require.ErrorIs(t, ct.Err(lost.Heartbeat()), model.ErrConflict)
	require.ErrorIs(t, lost.SavePlanJSON("{}"), model.ErrConflict)
	require.ErrorIs(t, lost.Finish(agentproto.Result{Outcome: agentproto.Errored}), model.ErrConflict)
	require.ErrorIs(t, lost.Try(func(s *session.Session) error { return dispatch.AppendJobLog(s, 0, []byte("late")) }), model.ErrConflict)
	require.NoError(t, again.FinishPlan(agentproto.Result{}))
}

func TestDamagedJobDoesNotBlockItsPool(t *testing.T) {
	w := ct.New(t)
	damaged, whole := w.Admin.StartRun(w.Workspace("a")), w.Admin.StartRun(w.Workspace("b"))
	w.Query("UPDATE runs SET error = 'damaged' WHERE id = ?", damaged)
	require.Equal(t, whole, w.Agent().Claim().Run.ID)
}
