package overview_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/dispatch"
	"github.com/loam-iac/loam/internal/server/control/overview"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestAttentionShowsOnlyWhatTheCallerMaySee(t *testing.T) {
	w := ct.New(t)
	waiting, failed, queued, agent := w.Workspace("waiting"), w.Workspace("failed"), w.Workspace("queued"), w.Agent()
	waitingRun, failedRun := w.Admin.StartRun(waiting), w.Admin.StartRun(failed)
	agent.Plan()
	require.NoError(t, agent.Start(model.PhasePlan).Finish(agentproto.Result{Outcome: agentproto.Errored}))
	agent.Do(func(s *session.Session) error { return dispatch.DeregisterAgent(s, agent.ID) })
	w.Admin.StartRun(queued)
	attention := func(s *session.Session) (overview.Attention, error) {
		return overview.NeedsAttention(s, ct.Organization, model.Page{Number: 1, Size: 10})
	}

	all := ct.Get(w.Admin, attention)
	require.Equal(t, []int{1, 1, 1}, []int{all.Waiting.Total, all.Failed.Total, len(all.Unserved)})
	require.Equal(t, []string{waitingRun, failedRun}, []string{all.Waiting.Items[0].ID, all.Failed.Items[0].ID})
	require.Equal(t, "admin", all.Waiting.Items[0].Creator)

	some := ct.Get(w.Granted("read", failed), attention)
	require.Equal(t, []int{0, 1, 0}, []int{some.Waiting.Total, some.Failed.Total, len(some.Unserved)})
	err := w.OtherOrganization("rival").Try(func(s *session.Session) error { return ct.Err(attention(s)) })
	require.ErrorIs(t, err, model.ErrNotFound)
}
