package tfeapi

import (
	"maps"
	"time"

	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func jobRoutes() []route {
	return []route{
		one("GET /plans/{id}", jobResource, byID(readPlan)),
		one("GET /applies/{id}", jobResource, byID(readApply)).
			after(noteFailureRead),
		download("GET /plans/{id}/json-output", "application/json", runs.PlanJSON),
		{"GET /plans/{id}/json-output-redacted", getRedactedPlan},
	}
}

func readPlan(s *session.Session, id string) (*runs.JobDetails, error) {
	return runs.Job(s, model.PhasePlan, id)
}

func readApply(s *session.Session, id string) (*runs.JobDetails, error) {
	return runs.Job(s, model.PhaseApply, id)
}

type jobAttributes struct {
	model.Changes
	Status           model.JobStatus      `json:"status"`
	StatusTimestamps map[string]time.Time `json:"status-timestamps"`
	HasChanges       bool                 `json:"has-changes"`
	GeneratedConfig  bool                 `json:"generated-configuration,omitempty"`
	LogReadURL       string               `json:"log-read-url"`
}

func jobResource(r *request, job *runs.JobDetails) (resource, error) {
	timestamps := map[string]time.Time{"queued-at": job.QueuedAt, "started-at": job.StartedAt}
	if job.Ended() {
		timestamps[string(job.Status)+"-at"] = job.EndedAt
	}
	maps.DeleteFunc(timestamps, func(_ string, at time.Time) bool { return at.IsZero() })
	kind := "plans"
	if job.Phase == model.PhaseApply {
		kind = "applies"
	}
	return newResource(kind, job.ID, jobAttributes{
		Changes: job.Changes, Status: r.jobStatusOf(job), StatusTimestamps: timestamps, HasChanges: job.Run.HasChanges,
		GeneratedConfig: job.Phase == model.PhasePlan && job.Run.GeneratedConfig, LogReadURL: r.url(job.LogLink),
	}, nil), nil
}
