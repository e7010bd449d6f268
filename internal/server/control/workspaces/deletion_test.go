package workspaces_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestDeletionWaitsForWhatWouldBeLost(t *testing.T) {
	w := ct.New(t)
	web, agent := w.Workspace("web"), w.Agent()
	remove := func(safe bool) error {
		return w.Admin.Try(func(s *session.Session) error { return workspaces.Delete(s, web.ID, safe) })
	}
	run := w.Admin.StartRun(web)
	agent.Plan()
	require.ErrorContains(t, remove(true), "locked")

	require.NoError(t, w.Admin.Approve(run))
	apply := agent.Start(model.PhaseApply)
	require.ErrorContains(t, remove(false), "is applying")
	require.NoError(t, ct.Err(apply.SaveState(ct.State(1, "a"))))
	require.NoError(t, apply.Finish(agentproto.Result{Outcome: agentproto.Succeeded}))
	require.ErrorContains(t, remove(true), "still manages 1 resources")

	require.NoError(t, w.Admin.PushState(web, 2))
	w.Events()
	require.NoError(t, remove(true))
	require.Equal(t, []string{"acme/web: destroy workspace"}, w.Audit())
}
