package dispatch_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestPlanThatKillsItsAgentsIsGivenUp(t *testing.T) {
	w := ct.New(t)
	run, agent := w.Admin.StartRun(w.Workspace("web")), w.Agent()
	for range 5 {
		require.NoError(t, agent.Start(model.PhasePlan).Finish(agentproto.Result{Outcome: agentproto.Abandoned}))
	}
	require.Contains(t, w.Run(run).Error, "started 5 times")
	require.Nil(t, agent.Claim())
}

func TestSuccessIsReportedOnlyForWorkThatWasDone(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	run := w.Admin.StartRun(web)
	require.NoError(t, w.Agent().Start(model.PhasePlan).Finish(agentproto.Result{Outcome: agentproto.Succeeded, HasChanges: true}))
	require.Contains(t, w.Run(run).Error, "without sending the saved plan")

	require.NoError(t, w.Admin.PushState(web, 5))
	apply := startApply(t, w, web)
	require.NoError(t, ct.Err(apply.SaveState(ct.State(4))))
	require.NoError(t, apply.Finish(agentproto.Result{Outcome: agentproto.Succeeded}))
	require.Contains(t, w.Run(apply.Run.ID).Error, "does not continue the workspace's state")
}

func TestPlanOfAStateThatHasChangedIsMadeAgain(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	run := w.Admin.StartRun(web, func(r *model.RunSettings) { r.SavePlan = true })
	plan := w.Agent().Start(model.PhasePlan)
	require.NoError(t, w.Admin.PushState(web, 1))
	require.NoError(t, plan.FinishPlan(agentproto.Result{HasChanges: true}))
	require.Equal(t, model.RunPlanQueued, w.Run(run).Status)
}
