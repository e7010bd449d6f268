package tfeapi

import (
	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/model"
)

// tofu and terraform exit with 0 unless the run that they last read is errored or canceled, and they know only some
// of the ways in which a run can stop. This file tells them of a run so that what they print and return is true.

func isCLI(c *door.Call) bool { return c.Header.Get("Terraform-Version") != "" }

// fromCLI tells whether tofu or terraform makes the request.
func (r *request) fromCLI() bool { return isCLI(r.call) }

// fromCloudBlock is fromCLI for one that is set up by a cloud block, and not by a remote backend.
func (r *request) fromCloudBlock() bool {
	return r.call.Header.Get("X-Terraform-Integration") == "cloud"
}

func (r *request) fromRemoteBackend() bool { return r.fromCLI() && !r.fromCloudBlock() }

// statusOf returns a run's status for the request's client.
func (r *request) statusOf(run *model.Run) model.RunStatus {
	switch {
	case !r.fromCLI():
	case run.Status == model.RunErrored && run.AutoApply && run.HasReached(model.RunApplying) && !run.FailureRead:
		// A CLI that finds the run errored right after its plan leaves without reading the apply's log.
		return model.RunApplying
	case run.Status == model.RunDiscarded && !discardedAtPrompt(run):
		return model.RunCanceled
	case run.Status == model.RunPostPlanAwaitingDecision && r.fromRemoteBackend() && !run.AutoApply:
		// A remote backend can neither give an override nor wait for one.
		return model.RunErrored
	}
	return run.Status
}

// discardedAtPrompt tells whether a CLI may have been asking about the run, which is the one time that it knows a discard.
func discardedAtPrompt(run *model.Run) bool {
	asked := run.HasReached(model.RunPlanned) || run.HasReached(model.RunPostPlanCompleted) ||
		run.HasReached(model.RunPostPlanAwaitingDecision)
	return asked && !run.AutoApply && run.HoldReason == "" && !run.HasReached(model.RunConfirmed)
}

// jobStatusOf keeps a remote backend at the plan's log while run tasks judge the plan, as it does not wait for them itself.
func (r *request) jobStatusOf(job *runs.JobDetails) model.JobStatus {
	if r.fromRemoteBackend() && job.Phase == model.PhasePlan && job.Run.Status == model.RunPostPlanRunning {
		return model.JobRunning
	}
	return job.Status
}

// noteFailureRead comes before each answer about an apply. A CLI asks for one at the end of that apply's log.
func noteFailureRead(c *door.Call) error {
	if !isCLI(c) {
		return nil
	}
	return runs.NoteFailureRead(c.Context(), c.Service, c.Caller, c.PathValue("id"))
}
