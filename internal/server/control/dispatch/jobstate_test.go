package dispatch_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestLateStateIsKeptAndNeverReplacesANewerOne(t *testing.T) {
	w := ct.New(t)
	for _, c := range []struct {
		name      string
		meanwhile func(*model.Workspace) error
		want      model.StateStatus
	}{
		{"untouched", func(*model.Workspace) error { return nil }, model.StateFinalized},
		{"locked", w.Admin.Lock, model.StateDiscarded},
		{"written", func(workspace *model.Workspace) error { return w.Admin.PushState(workspace, 1) }, model.StateDiscarded},
		{"applying", func(workspace *model.Workspace) error { return ct.Err(startApply(t, w, workspace).Heartbeat()) }, model.StateDiscarded},
	} {
		workspace := w.Workspace(c.name)
		apply := startApply(t, w, workspace)
		require.NoError(t, apply.Finish(agentproto.Result{Outcome: agentproto.Abandoned}))
		require.NoError(t, c.meanwhile(workspace))

		late, err := apply.SaveState(ct.State(9, "a"))
		require.NoError(t, err, c.name)
		require.Equal(t, c.want, late.Status, c.name)
		require.NotEmpty(t, late.BlobID, c.name)
		require.Equal(t, c.want == model.StateFinalized, w.Reread(workspace).CurrentStateID == late.ID, c.name)
	}
}

func TestPlanCannotWriteState(t *testing.T) {
	w := ct.New(t)
	w.Admin.StartRun(w.Workspace("web"))
	require.ErrorIs(t, ct.Err(w.Agent().Start(model.PhasePlan).SaveState(ct.State(1))), model.ErrConflict)
}
