package tfeapi

import (
	"net/http"
	"time"

	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/model"
)

func stageRoutes() []route {
	return []route{
		listed("GET /runs/{id}/task-stages", stageResource, byID(runs.TaskStages)),
		one("GET /task-stages/{id}", stageResource, byID(runs.TaskStage)),
		one("GET /task-results/{id}", taskResultResource, byID(runs.TaskResult)),
		frame("PATCH /task-results/{id}/callback", http.StatusOK, func(r *request) (*document, error) {
			var verdict model.TaskVerdict
			if err := r.patch(&verdict); err != nil {
				return nil, err
			}
			return nil, runs.ReportTask(r.Session, r.id(), verdict)
		}),
	}
}

type stageAttributes struct {
	Stage       model.Stage      `json:"stage"`
	Status      model.TaskStatus `json:"status"`
	CreatedAt   time.Time        `json:"created-at"`
	UpdatedAt   time.Time        `json:"updated-at"`
	Actions     map[string]bool  `json:"actions"`
	Permissions map[string]bool  `json:"permissions"`
}

func stageResource(r *request, s *model.TaskStage) (resource, error) {
	results, err := runs.TaskResults(r.Session, s)
	if err != nil {
		return resource{}, err
	}
	evaluations, err := r.evaluationsOf(s)
	if err != nil {
		return resource{}, err
	}
	can := len(evaluations) > 0 && evaluations[0].CanOverride
	attributes := stageAttributes{
		Stage: s.Stage, Status: s.Status, CreatedAt: s.CreatedAt, UpdatedAt: s.UpdatedAt,
		Actions:     map[string]bool{"is-overridable": s.Status == model.TaskAwaitingOverride},
		Permissions: map[string]bool{"can-override": can, "can-override-policy": can, "can-override-tasks": false},
	}
	related := relationships{"run": toOne("runs", s.RunID)}
	if related["policy-evaluations"], err = toEntities(r, evaluationResource, evaluations); err != nil {
		return resource{}, err
	}
	related["task-results"], err = toEntities(r, taskResultResource, results)
	return newResource("task-stages", s.ID, attributes, related), err
}

type taskResultAttributes struct {
	model.TaskVerdict
	TaskID          string            `json:"task-id"`
	TaskName        string            `json:"task-name"`
	WorkspaceTaskID string            `json:"workspace-task-id"`
	Enforcement     model.Enforcement `json:"workspace-task-enforcement-level"`
	CreatedAt       time.Time         `json:"created-at"`
	UpdatedAt       time.Time         `json:"updated-at"`
}

func taskResultResource(_ *request, t *model.TaskResult) (resource, error) {
	return newResource("task-results", t.ID,
		taskResultAttributes{t.TaskVerdict, t.TaskID, t.TaskName, t.WorkspaceTaskID, t.Enforcement, t.CreatedAt, t.UpdatedAt}, nil), nil
}
