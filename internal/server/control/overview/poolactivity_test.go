package overview_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/overview"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestHistoryHasTheLoadOfEachMinute(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	// Each step falls in the middle of a minute of the hour that is looked back on.
	w.Clock.Step(30 * time.Second)
	w.Admin.StartRun(web)
	w.Clock.Step(10 * time.Minute)
	plan := w.Agent().Start(model.PhasePlan)
	w.Clock.Step(10 * time.Minute)
	require.NoError(t, plan.FinishPlan(agentproto.Result{}))
	w.Clock.Step(39*time.Minute + 30*time.Second)

	activity := ct.Get(w.Admin, func(s *session.Session) (overview.PoolActivity, error) {
		return overview.ActivityOf(s, model.BuiltinPoolID, time.Hour)
	})
	require.Equal(t, overview.PoolLoad{Queued: 1}, activity.History[9])
	require.Equal(t, overview.PoolLoad{Queued: 1, Running: 1, Agents: 1}, activity.History[10])
	require.Equal(t, overview.PoolLoad{Running: 1, Agents: 1}, activity.History[20])
	require.Equal(t, overview.PoolLoad{Agents: 1}, activity.History[21])
	require.Equal(t, overview.PoolLoad{Agents: 1}, activity.Now)
}
