package control_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/control"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestSweepPrunesOnlyOldRunsThatHaveEndedAndKeepsTheirState(t *testing.T) {
	w := ct.New(t)
	web, agent := w.Workspace("web"), w.Agent()
	ended := w.Admin.StartRun(web, func(r *model.RunSettings) { r.AutoApply = true })
	agent.Plan()
	agent.Apply(ct.State(1, "a"))
	waiting := w.Admin.StartRun(web)
	agent.Plan()
	w.Clock.Step(48 * time.Hour)

	for _, c := range []struct {
		retention time.Duration
		pruned    bool
	}{{0, false}, {49 * time.Hour, false}, {47 * time.Hour, true}} {
		w.Service.Config.Retention = c.retention
		require.NoError(t, control.Sweep(t.Context(), w.Service, nil))
		require.Equal(t, c.pruned, w.Run(ended).Pruned, c.retention)
		require.False(t, w.Run(waiting).Pruned)
	}
	w.Admin.Do(func(s *session.Session) error {
		_, resources, err := runs.Resources(s, web.ID)
		require.Len(t, resources, 1)
		return err
	})
}
