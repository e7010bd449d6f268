package policies_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/policies"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestAttachedTaskHoldsRunsAndCannotBeDeleted(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	task := ct.Get(w.Admin, func(s *session.Session) (*model.RunTask, error) {
		return policies.CreateRunTask(s, ct.Organization, ct.Change(func(task *model.RunTaskSettings) {
			task.Name, task.URL = "scan", "https://scan.example.com"
		}))
	})
	w.Events()
	attached := ct.Get(w.Admin, func(s *session.Session) (*model.WorkspaceTask, error) {
		settings := model.WorkspaceTaskSettings{Enforcement: model.Mandatory, Stages: []model.Stage{model.StagePrePlan}}
		return policies.AttachTask(s, web.ID, task.ID, ct.Set(settings))
	})
	require.Equal(t, model.RunPrePlanRunning, w.Run(w.Admin.StartRun(web)).Status)
	remove := func(s *session.Session) error { return policies.DeleteRunTask(s, task.ID) }
	require.ErrorContains(t, w.Admin.Try(remove), "still attached")

	w.Admin.Do(func(s *session.Session) error { return policies.DetachTask(s, web.ID, attached.ID) })
	w.Admin.Do(remove)
	require.Equal(t, []string{
		"acme/web: create workspace_task (run task scan; mandatory)",
		"acme/web: create run",
		"acme/web: destroy workspace_task (run task scan; mandatory)",
		"acme: destroy run_task",
	}, w.Audit())
}
