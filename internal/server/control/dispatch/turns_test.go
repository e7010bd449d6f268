package dispatch_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestClaimsGoRoundOrganizationsAndThenProjects(t *testing.T) {
	w := ct.New(t)
	w.OtherOrganization("other")
	data := w.Project("data")
	theirs := ct.Get(w.Admin, func(s *session.Session) (*model.Workspace, error) {
		return workspaces.Create(s, "other", nil, ct.Change(func(d *workspaces.Draft) { d.Name = "theirs" }))
	})
	w.Admin.Configure(theirs, model.ConfigurationSettings{})
	all := []*model.Workspace{w.Workspace("web"), w.Workspace("data", func(d *workspaces.Draft) { d.ProjectID = data }), theirs}

	for _, finishing := range []bool{true, false} {
		for i, count := range []int{4, 2, 2} {
			for range count {
				w.Admin.StartRun(all[i], func(r *model.RunSettings) { r.PlanOnly = true })
			}
		}
		var order []string
		for range 8 {
			job := w.Agent().Start(model.PhasePlan)
			order = append(order, job.Workspace.Name)
			if finishing {
				require.NoError(t, job.FinishPlan(agentproto.Result{}))
			}
		}
		want := map[bool]string{true: "[web theirs data theirs web data web web]", false: "[theirs data theirs web data web web web]"}
		require.Equal(t, want[finishing], fmt.Sprint(order))
	}
}

func TestAQueuedJobFollowsItsWorkspaceOutOfADeletedProject(t *testing.T) {
	w := ct.New(t)
	old := w.Project("old")
	web := w.Workspace("web", func(d *workspaces.Draft) { d.ProjectID = old })
	run, next := w.Admin.StartRun(web), w.Project("next")
	require.NoError(t, w.Admin.Edit(web, func(d *workspaces.Draft) { d.ProjectID = next }))
	w.Admin.Do(func(s *session.Session) error { return orgs.DeleteProject(s, old) })
	require.Equal(t, run, w.Agent().Claim().Run.ID)
}

func TestAgesOfTheOldestJobs(t *testing.T) {
	w := ct.New(t)
	startApply(t, w, w.Workspace("web"))
	w.Clock.Step(time.Hour)
	w.Admin.StartRun(w.Workspace("other"))
	w.Clock.Step(time.Minute)
	ages, err := runs.OldestJobs(t.Context(), w.Service)
	require.NoError(t, err)
	require.Equal(t, time.Minute, ages.Queue)
	require.Equal(t, 61*time.Minute, ages.Running[model.PhaseApply].Round(time.Second))
	require.Zero(t, ages.Running[model.PhasePlan])
}
