package dispatch_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/dispatch"
	"github.com/loam-iac/loam/internal/server/model"
)

// watched runs a test beside WatchSilence. Its pass moves the clock in one jump, and returns when the watcher has looked.
func watched(t *testing.T, test func(t *testing.T, w *ct.World, pass func(time.Duration))) {
	synctest.Test(t, func(t *testing.T) {
		w := ct.New(t)
		go dispatch.WatchSilence(t.Context(), w.Service, w.Clock)
		synctest.Wait()
		test(t, w, func(d time.Duration) {
			w.Clock.Step(d)
			synctest.Wait()
		})
	})
}

// beat is the time between two of the watcher's looks.
const beat = ct.Lease / 6

func TestSilentAgentLosesItsApplyForGood(t *testing.T) {
	watched(t, func(t *testing.T, w *ct.World, pass func(time.Duration)) {
		apply := startApply(t, w, w.Workspace("web"))
		for range 12 {
			pass(beat)
			require.NoError(t, ct.Err(apply.Heartbeat()))
		}
		for range 5 {
			pass(beat)
		}
		require.Equal(t, model.RunApplying, w.Run(apply.Run.ID).Status)

		pass(2 * beat)
		run := w.Run(apply.Run.ID)
		require.Equal(t, model.RunErrored, run.Status)
		require.Contains(t, run.Error, "is not repeated")
		require.Nil(t, w.Agent().Claim())
		require.ErrorIs(t, ct.Err(apply.Heartbeat()), model.ErrConflict)
	})
}

func TestSilenceCountsOnlyWhileTheServerListens(t *testing.T) {
	watched(t, func(t *testing.T, w *ct.World, pass func(time.Duration)) {
		run := w.Admin.StartRun(w.Workspace("web"))
		w.Agent().Start(model.PhasePlan)

		pass(time.Hour)
		for range 5 {
			pass(beat)
		}
		require.Equal(t, model.RunPlanning, w.Run(run).Status, "after a pause the agent gets a whole lease")
		pass(beat)
		require.Equal(t, model.RunPlanQueued, w.Run(run).Status, "a plan is safe to repeat")
	})
}

func TestDamagedRowHoldsUpNoOtherExpiry(t *testing.T) {
	watched(t, func(t *testing.T, w *ct.World, pass func(time.Duration)) {
		damaged, withBadState := startApply(t, w, w.Workspace("a")), startApply(t, w, w.Workspace("b"))
		whole := startApply(t, w, w.Workspace("c"))
		w.Query("UPDATE runs SET error = 'damaged' WHERE id = ?", damaged.Run.ID)
		saved, err := withBadState.SaveState(ct.State(1, "a"))
		require.NoError(t, err)
		w.Query("UPDATE parts SET data = 'damaged' WHERE content_id = (SELECT content_id FROM blobs WHERE id = ?)", saved.BlobID)
		for range 13 {
			pass(beat)
		}
		require.Equal(t, model.RunErrored, w.Run(withBadState.Run.ID).Status)
		require.Equal(t, model.RunErrored, w.Run(whole.Run.ID).Status)
	})
}
