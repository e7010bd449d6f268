package runs_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestLockPassesToRunsInTheirOrder(t *testing.T) {
	w := ct.New(t)
	web, agent := w.Workspace("web"), w.Agent()
	writer := w.Granted("write", web)
	require.NoError(t, w.Admin.Lock(web))
	first, second := writer.StartRun(web), writer.StartRun(web)
	require.Nil(t, agent.Claim())
	require.ErrorIs(t, writer.Lock(web), model.ErrConflict)
	require.ErrorIs(t, ct.Refusal(writer, runs.UnlockWorkspace, web.ID), model.ErrConflict)
	require.ErrorIs(t, ct.Refusal(writer, runs.ForceUnlockWorkspace, web.ID), model.ErrNotFound)

	require.Equal(t, first, ct.Read(w.Admin, runs.UnlockWorkspace, web.ID).LockedBy)
	agent.Plan()
	require.Nil(t, agent.Claim(), "a plan that waits for approval keeps the lock")
	require.Equal(t, second, ct.Read(w.Admin, runs.ForceUnlockWorkspace, web.ID).LockedBy)
	require.Equal(t, model.RunDiscarded, w.Run(first).Status)

	agent.Plan()
	require.NoError(t, writer.Approve(second))
	apply := agent.Start(model.PhaseApply)
	require.ErrorContains(t, ct.Refusal(w.Admin, runs.ForceUnlockWorkspace, web.ID), "is applying")
	require.NoError(t, apply.Finish(agentproto.Result{Outcome: agentproto.Errored}))
	require.Empty(t, w.Reread(web).LockedBy)
}
