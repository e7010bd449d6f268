package tfeapi

import (
	"github.com/loam-iac/loam/internal/server/control/policies"
	"github.com/loam-iac/loam/internal/server/model"
)

func runTaskRoutes() []route {
	const attached = "/workspaces/{id}/tasks/{task}"
	return []route{
		paged("GET /organizations/{id}/tasks", runTaskResource, pageByID(policies.RunTasks)),
		one("POST /organizations/{id}/tasks", runTaskResource, edited(policies.CreateRunTask)),
		one("GET /tasks/{id}", runTaskResource, byID(policies.RunTask)),
		one("PATCH /tasks/{id}", runTaskResource, edited(policies.UpdateRunTask)),
		actionOn("DELETE /tasks/{id}", policies.DeleteRunTask),

		listed("GET /workspaces/{id}/tasks", workspaceTaskResource, byID(policies.WorkspaceTasks)),
		one("POST /workspaces/{id}/tasks", workspaceTaskResource, func(r *request) (*model.WorkspaceTask, error) {
			return policies.AttachTask(r.Session, r.id(), r.related("task"), r.editWorkspaceTask)
		}),
		one("GET "+attached, workspaceTaskResource, func(r *request) (*model.WorkspaceTask, error) {
			return policies.WorkspaceTask(r.Session, r.id(), r.call.PathValue("task"))
		}),
		one("PATCH "+attached, workspaceTaskResource, func(r *request) (*model.WorkspaceTask, error) {
			return policies.UpdateWorkspaceTask(r.Session, r.id(), r.call.PathValue("task"), r.editWorkspaceTask)
		}),
		action("DELETE "+attached, func(r *request) error { return policies.DetachTask(r.Session, r.id(), r.call.PathValue("task")) }),
	}
}

func runTaskResource(r *request, task *model.RunTask) (_ resource, err error) {
	settings := task.RunTaskSettings
	settings.HMACKey = ""
	if !r.Can(model.Scope{Organization: task.Organization}).Has(model.ManageRunTasks) {
		settings.URL = ""
	}
	related := inOrganization(task.Organization)
	related["workspace-tasks"], err = onRequest(r, "workspace-tasks", workspaceTaskResource, func() ([]*model.WorkspaceTask, error) {
		return policies.TaskAttachments(r.Session, task)
	})
	return newResource("tasks", task.ID, settings, related), err
}

type workspaceTaskAttributes struct {
	model.WorkspaceTaskSettings
	// Stage is the old form of Stages, with one value.
	Stage model.Stage `json:"stage"`
}

func (r *request) editWorkspaceTask(settings *model.WorkspaceTaskSettings) error {
	given, namesStages := workspaceTaskAttributes{WorkspaceTaskSettings: *settings}, r.has("stages")
	err := r.patch(&given)
	if *settings = given.WorkspaceTaskSettings; given.Stage != "" && !namesStages {
		settings.Stages = []model.Stage{given.Stage}
	}
	return err
}

func workspaceTaskResource(_ *request, t *model.WorkspaceTask) (resource, error) {
	return newResource("workspace-tasks", t.ID, workspaceTaskAttributes{t.WorkspaceTaskSettings, t.Stages[0]}, relationships{
		"task": toOne("tasks", t.TaskID), "workspace": toOne("workspaces", t.WorkspaceID),
	}), nil
}
