package runs_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

type action func(s *session.Session, runID, comment string) error

func act(caller ct.Caller, do action, runID string) error {
	return caller.Try(func(s *session.Session) error { return do(s, runID, "") })
}

func TestActionsAtEachStatus(t *testing.T) {
	w := ct.New(t)
	web, agent := w.Workspace("web"), w.Agent()
	require.NoError(t, w.Admin.Lock(web))
	run := w.Admin.StartRun(web)
	actions := map[string]action{"approve": runs.Approve, "discard": runs.Discard, "cancel": runs.Cancel, "force": runs.ForceCancel}
	errUndo := errors.New("undo")
	// expect tries every action and undoes it. Those that are not named must be refused.
	expect := func(status model.RunStatus, want map[string]model.RunStatus) {
		t.Helper()
		require.Equal(t, status, w.Run(run).Status)
		got := map[string]model.RunStatus{}
		for name, do := range actions {
			err := w.Admin.Try(func(s *session.Session) error {
				if err := do(s, run, ""); err != nil {
					return err
				}
				after, err := runs.Get(s, run)
				require.NoError(t, err)
				got[name] = after.Status
				return errUndo
			})
			require.True(t, errors.Is(err, errUndo) || errors.Is(err, model.ErrConflict), "%s: %v", name, err)
		}
		require.Equal(t, want, got)
	}

	expect(model.RunPending, map[string]model.RunStatus{"discard": model.RunDiscarded, "cancel": model.RunCanceled})
	ct.Read(w.Admin, runs.UnlockWorkspace, web.ID)
	expect(model.RunPlanQueued, map[string]model.RunStatus{"cancel": model.RunCanceled})
	agent.Plan()
	expect(model.RunPlanned, map[string]model.RunStatus{"approve": model.RunApplyQueued, "discard": model.RunDiscarded})
	require.NoError(t, w.Admin.Approve(run))
	expect(model.RunApplyQueued, map[string]model.RunStatus{"cancel": model.RunCanceled})
	apply := agent.Start(model.PhaseApply)
	expect(model.RunApplying, map[string]model.RunStatus{"cancel": model.RunApplying})
	require.NoError(t, act(w.Admin, runs.Cancel, run))
	expect(model.RunApplying, map[string]model.RunStatus{"force": model.RunCanceled})
	require.NoError(t, apply.Finish(agentproto.Result{Outcome: agentproto.Succeeded}))
	expect(model.RunApplied, map[string]model.RunStatus{})
}

func TestPlannerNeverGetsAnApply(t *testing.T) {
	w := ct.New(t)
	web, agent := w.Workspace("web", func(d *workspaces.Draft) { d.AutoApply = true }), w.Agent()
	planner, writer := w.Granted("plan", web), w.Granted("write", web)
	err := planner.Try(func(s *session.Session) error {
		return ct.Err(runs.Create(s, web.ID, "", ct.Change(func(r *model.RunSettings) { r.AutoApply = true })))
	})
	require.ErrorIs(t, err, model.ErrInvalid)

	planner.Configure(web, model.ConfigurationSettings{AutoQueueRuns: true})
	agent.Plan()
	now := w.Reread(web)
	require.Equal(t, web.CurrentConfigurationID, now.CurrentConfigurationID, "another's run would apply it")
	require.Equal(t, model.RunPlanned, w.Run(now.CurrentRunID).Status)
	require.ErrorIs(t, planner.Approve(now.CurrentRunID), model.ErrNotFound)

	require.NoError(t, writer.Approve(now.CurrentRunID))
	require.Equal(t, writer.Token().TeamID, w.Run(now.CurrentRunID).ConfirmedBy)
	require.ErrorIs(t, act(planner, runs.Cancel, now.CurrentRunID), model.ErrNotFound, "it is no longer the planner's to stop")
}
