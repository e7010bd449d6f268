package control_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/server/control"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/dispatch"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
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
		require.NoError(t, control.Sweep(t.Context(), w.Service))
		require.Equal(t, c.pruned, w.Run(ended).Pruned, c.retention)
		require.False(t, w.Run(waiting).Pruned)
	}
	var total int
	w.Admin.Do(func(s *session.Session) error {
		_, resources, err := runs.Resources(s, web.ID, "", model.Page{Number: 1, Size: 20})
		total = resources.Total
		return err
	})
	require.Equal(t, 1, total)
}

func sweepAfter(t *testing.T, w *ct.World, pause time.Duration) {
	t.Helper()
	w.Clock.Step(pause)
	require.NoError(t, control.Sweep(t.Context(), w.Service))
}

func statesOf(w *ct.World, workspace *model.Workspace, status model.StateStatus) (serials []int64) {
	list := ct.Get(w.Admin, func(s *session.Session) (model.List[model.StateVersion], error) {
		return runs.StateVersions(s, workspace.ID, status, model.Page{Number: 1, Size: 100})
	})
	for _, version := range slices.Backward(list.Items) {
		serials = append(serials, version.Serial)
	}
	return serials
}

func TestHistoryRetentionKeepsWhatARollbackOrARecoveryNeeds(t *testing.T) {
	w := ct.New(t)
	web, agent := w.Workspace("web", func(d *workspaces.Draft) { d.AutoApply = true }), w.Agent()
	apply := func(serial int64) string {
		files := w.Admin.Configure(web, model.ConfigurationSettings{AutoQueueRuns: true})
		agent.Plan()
		agent.Apply(ct.State(serial, "a"))
		return files
	}
	filesOfRemoved := apply(1)
	apply(2)
	w.Admin.StartRun(web)
	agent.Plan()
	failing := agent.Start(model.PhaseApply)
	require.NoError(t, ct.Err(failing.SaveState(ct.State(3, "a"))))
	require.NoError(t, failing.Finish(agentproto.Result{Outcome: agentproto.Abandoned}))
	apply(4)
	require.NoError(t, ct.Err(failing.SaveState(ct.State(99, "late"))))
	filesOfKept := apply(5)
	w.Admin.StartRun(web, func(r *model.RunSettings) { r.PlanOnly = true })
	agent.Start(model.PhasePlan)
	require.NoError(t, w.Admin.PushState(web, 6, "a"))

	sweepAfter(t, w, 1000*time.Hour)
	for serial := range int64(10) {
		require.NoError(t, w.Admin.PushState(web, 7+serial, "a"))
	}
	sweepAfter(t, w, time.Hour)
	require.Empty(t, statesOf(w, web, model.StateRemoved), "by default all is kept")

	w.Service.Config.HistoryRetention = 100 * time.Hour
	sweepAfter(t, w, 0)
	require.Equal(t, []int64{1, 4}, statesOf(w, web, model.StateRemoved), "6 is as old, but was current until lately")
	sweepAfter(t, w, 1000*time.Hour)
	require.Equal(t, []int64{1, 4, 6}, statesOf(w, web, model.StateRemoved))
	require.Equal(t, []int64{2, 3, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}, statesOf(w, web, model.StateFinalized))
	require.Equal(t, []int64{99}, statesOf(w, web, model.StateDiscarded))
	require.Equal(t, model.ConfigurationArchived, ct.Read(w.Admin, runs.Configuration, filesOfRemoved).Status)
	require.Equal(t, model.ConfigurationUploaded, ct.Read(w.Admin, runs.Configuration, filesOfKept).Status)
	require.Equal(t, 14, w.Query("SELECT count(*) FROM state_versions JOIN blobs ON blobs.id = blob_id"))

	removed := ct.Get(w.Admin, func(s *session.Session) (model.List[model.StateVersion], error) {
		return runs.StateVersions(s, web.ID, model.StateRemoved, model.Page{Number: 1, Size: 1})
	}).Items[0]
	err := w.Admin.Try(func(s *session.Session) error { return ct.Err(runs.RollBackState(s, web.ID, removed.ID)) })
	require.ErrorContains(t, err, "older than the server keeps them")
}

func TestSpeculativeFilesGoADayAfterTheirLastUse(t *testing.T) {
	w := ct.New(t)
	web, agent := w.Workspace("web"), w.Agent()
	spent := w.Admin.Configure(web, model.ConfigurationSettings{Speculative: true, AutoQueueRuns: true})
	waiting := w.Admin.Configure(web, model.ConfigurationSettings{Speculative: true, AutoQueueRuns: true})
	require.Equal(t, 1, w.Query("SELECT count(*) FROM contents"), "the same files, packed three times, are stored once")
	status := func(id string) model.ConfigurationStatus { return ct.Read(w.Admin, runs.Configuration, id).Status }

	sweepAfter(t, w, 30*time.Hour)
	agent.Plan()
	sweepAfter(t, w, 23*time.Hour)
	require.Equal(t, model.ConfigurationUploaded, status(spent))
	sweepAfter(t, w, 2*time.Hour)
	require.Equal(t, model.ConfigurationArchived, status(spent))
	require.Equal(t, model.ConfigurationUploaded, status(waiting))
	require.Equal(t, model.ConfigurationUploaded, status(web.CurrentConfigurationID))
	require.Equal(t, 1, w.Query("SELECT count(*) FROM contents"), "the saved plan has gone, and the shared files have not")
}

func TestLogIsCompressedAnHourAfterItsJob(t *testing.T) {
	w := ct.New(t)
	w.Admin.StartRun(w.Workspace("web"))
	plan, line := w.Agent().Start(model.PhasePlan), strings.Repeat("a line of the log\n", 20)
	for i := range 3 {
		plan.Do(func(s *session.Session) error { return dispatch.AppendJobLog(s, int64(i*len(line)), []byte(line)) })
		sweepAfter(t, w, time.Second)
	}
	require.NoError(t, plan.FinishPlan(agentproto.Result{}))
	sweepAfter(t, w, time.Second)
	require.Equal(t, 3, w.Query("SELECT count(*) FROM chunks"), "a CLI may still be reading it")
	sweepAfter(t, w, time.Hour)
	require.Zero(t, w.Query("SELECT count(*) FROM chunks"))

	job := ct.Get(w.Admin, func(s *session.Session) (*runs.JobDetails, error) { return runs.Job(s, model.PhasePlan, plan.Job.ID) })
	read := func(offset, limit int64) string {
		return string(ct.Get(w.Link(job.LogLink), func(s *session.Session) ([]byte, error) { return runs.ReadLog(s, offset, limit) }))
	}
	require.Equal(t, "\x02"+strings.Repeat(line, 3)+"\x03", read(0, 1<<20))
	require.Equal(t, "line", read(3, 4))
}

func TestPagesOfALargeStateComeFromItsListing(t *testing.T) {
	w := ct.New(t)
	web, names := w.Workspace("web"), make([]string, 2500)
	for i := range names {
		names[i] = fmt.Sprint("N", i)
	}
	require.NoError(t, w.Admin.PushState(web, 1, names[:2000]...))
	require.NoError(t, w.Admin.PushState(web, 2, names...))
	requirePages := func() {
		t.Helper()
		for _, c := range []struct {
			search      string
			page, total int
			want        []string
		}{
			{"", 1, 2500, names[:30]}, {"", 34, 2500, names[990:1020]}, {"", 84, 2500, names[2490:]}, {"", 85, 2500, nil},
			{"data.n24", 4, 111, names[2479:]},
		} {
			list := ct.Get(w.Admin, func(s *session.Session) (model.List[tffile.Resource], error) {
				_, list, err := runs.Resources(s, web.ID, c.search, model.Page{Number: c.page, Size: 30})
				return list, err
			})
			var got []string
			for _, resource := range list.Items {
				got = append(got, resource.Name)
			}
			require.Equal(t, c.want, got)
			require.Equal(t, c.total, list.Total)
		}
	}
	requirePages()
	require.Equal(t, 1, w.Query("SELECT count(*) FROM state_versions WHERE listing <> 'null'"))

	// As an earlier release has stored it.
	w.Query("UPDATE state_versions SET listing = 'null'")
	requirePages()
	sweepAfter(t, w, 0)
	w.Query("DELETE FROM parts WHERE content_id IN (SELECT content_id FROM blobs WHERE id IN (SELECT blob_id FROM state_versions))")
	requirePages()
}
