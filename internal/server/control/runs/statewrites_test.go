package runs_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/format/tffile"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestStateMustContinueTheCurrentOne(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	require.NoError(t, w.Admin.PushState(web, 5, "a"))
	current := w.Reread(web).CurrentStateID
	write := func(caller ct.Caller, state string, serial int64) error {
		draft := w.Draft(serial, state)
		return caller.Try(func(s *session.Session) error { return ct.Err(runs.CreateStateVersion(s, web.ID, draft)) })
	}

	require.ErrorContains(t, write(w.Admin, ct.State(6), 6), "lock the workspace")
	require.NoError(t, w.Admin.Lock(web))
	require.ErrorContains(t, write(w.Granted("write", web), ct.State(6), 6), "locked by")
	require.ErrorContains(t, write(w.Admin, ct.State(4), 4), "already has 5")
	require.ErrorContains(t, write(w.Admin, ct.State(5, "b"), 5), "same serial")
	require.ErrorContains(t, write(w.Admin, ct.State(4), 6), "not the announced")
	require.ErrorContains(t, write(w.Admin, strings.Replace(ct.State(6), `"one"`, `"two"`, 1), 6), "lineage")
	require.Equal(t, current, w.Reread(web).CurrentStateID)

	require.NoError(t, write(w.Admin, ct.State(6), 6))
	rolledBack := ct.Get(w.Admin, func(s *session.Session) (*model.StateVersion, error) { return runs.RollBackState(s, web.ID, current) })
	require.EqualValues(t, 7, rolledBack.Serial)
	require.Equal(t, 1, w.Reread(web).ResourceCount)
}

func TestNewStateDiscardsThePlansThatWait(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	saved := w.Admin.StartRun(web, func(r *model.RunSettings) { r.SavePlan = true })
	w.Agent().Plan()
	require.Equal(t, model.RunPlannedAndSaved, w.Run(saved).Status)

	require.NoError(t, w.Admin.PushState(web, 1))
	require.Equal(t, model.RunDiscarded, w.Run(saved).Status)
	require.ErrorContains(t, w.Admin.Approve(saved), runs.StaleReason)
}

func TestUploadAfterAForcedUnlockIsKeptAside(t *testing.T) {
	w := ct.New(t)
	web, state := w.Workspace("web"), ct.State(1, "a")
	require.NoError(t, w.Admin.Lock(web))
	version := ct.Get(w.Admin, func(s *session.Session) (*model.StateVersion, error) {
		return runs.CreateStateVersion(s, web.ID, runs.StateDraft{Serial: 1, MD5: tffile.Checksum([]byte(state))})
	})
	links := ct.Get(w.Admin, func(s *session.Session) (runs.StateLinks, error) { return runs.DescribeStateVersion(s, version) })
	require.ErrorContains(t, ct.Refusal(w.Admin, runs.UnlockWorkspace, web.ID), "still pending")
	ct.Read(w.Admin, runs.ForceUnlockWorkspace, web.ID)

	require.ErrorContains(t, w.Send(links.Upload, strings.NewReader(state)), "is kept as "+version.ID)
	require.Empty(t, w.Reread(web).CurrentStateID)
	require.EqualValues(t, len(state), ct.Read(w.Admin, runs.StateVersion, version.ID).Size)
}
