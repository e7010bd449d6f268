package runs_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestAnOutputStaysHiddenUntilItHasBeenEvaluatedAnew(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web", func(d *workspaces.Draft) { d.AutoApply = true })
	serial := 0
	// apply leaves a state whose resource echoes a secret, and whose output is always "first-secret".
	apply := func(secret string, outcome agentproto.Outcome) *model.Output {
		w.Admin.StartRun(web)
		w.Agent().Plan()
		job := w.Agent().Start(model.PhaseApply)
		serial++
		state, err := job.SaveState(fmt.Sprintf(`{"version":4,"lineage":"one","serial":%d,
			"outputs":{"o":{"value":"first-secret","type":"string"}},"resources":[{"mode":"managed","type":"a","name":"b","instances":[
			{"attributes":{"input":%[2]q,"output":%[2]q},"sensitive_attributes":[[{"type":"get_attr","value":"input"}]]}]}]}`, serial, secret))
		require.NoError(t, err)
		require.NoError(t, job.Finish(agentproto.Result{Outcome: outcome}))
		return ct.Get(w.Admin, func(s *session.Session) ([]*model.Output, error) { return runs.KnownOutputs(s, state.ID) })[0]
	}

	require.True(t, apply("first-secret", agentproto.Succeeded).Sensitive)
	require.True(t, apply("second-secret", agentproto.Errored).Sensitive)
	require.True(t, apply("third-secret", agentproto.Errored).Sensitive)
	require.False(t, apply("third-secret", agentproto.Succeeded).Sensitive, "the configuration itself now gives that value")
}
