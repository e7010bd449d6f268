package dispatch_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// startApply takes a new run as far as an apply that has started.
func startApply(t *testing.T, w *ct.World, workspace *model.Workspace) *ct.Job {
	t.Helper()
	agent := w.Agent()
	w.Admin.StartRun(workspace, func(r *model.RunSettings) { r.AutoApply = true })
	agent.Plan()
	return agent.Start(model.PhaseApply)
}

func TestHeartbeatCarriesACancellation(t *testing.T) {
	w := ct.New(t)
	apply := startApply(t, w, w.Workspace("web"))
	directive := func() agentproto.Directive {
		directive, err := apply.Heartbeat()
		require.NoError(t, err)
		return directive
	}
	require.Equal(t, agentproto.Continue, directive())
	w.Admin.Do(func(s *session.Session) error { return runs.Cancel(s, apply.Run.ID, "") })
	require.Equal(t, agentproto.Interrupt, directive())
	w.Admin.Do(func(s *session.Session) error { return runs.ForceCancel(s, apply.Run.ID, "") })
	require.Equal(t, agentproto.Kill, directive())
}
