package githost

import (
	"context"
	"errors"
	"slices"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

var gitLabStates = map[State]gitlab.BuildStateValue{
	Pending: gitlab.Pending, Success: gitlab.Success, Failure: gitlab.Failed, Canceled: gitlab.Canceled,
}

// pipeline is where GitLab keeps a status. With an id of 0, GitLab takes the ref's newest or makes one.
type pipeline struct {
	id  int64
	ref string
}

// SetStatus writes to the commit's current pipeline. A result also goes to each earlier one in which the status is pending.
func (h *gitLab) SetStatus(ctx context.Context, status Status) error {
	status = status.fitted(longestField)
	current, err := h.currentPipeline(ctx, status)
	if err != nil {
		return failed("listing the commit's pipelines", err)
	}
	var targets []pipeline
	if status.State != Pending {
		if targets, err = h.pendingIn(ctx, status); err != nil {
			return failed("listing the commit's statuses", err)
		}
	}
	targets = slices.DeleteFunc(targets, func(p pipeline) bool { return p == current })
	for _, target := range append(targets, current) {
		if err := h.postStatus(ctx, status, target); err != nil {
			return failed("setting a commit status", err)
		}
	}
	return nil
}

// currentPipeline is the newest of the branch or of a merge request. Given only the branch, GitLab would make a pipeline
// beside a merge request's own, and judge the merge request by that one alone.
func (h *gitLab) currentPipeline(ctx context.Context, status Status) (pipeline, error) {
	options := &gitlab.ListProjectPipelinesOptions{SHA: &status.SHA, ListOptions: gitLabPageOptions(1)}
	newestFirst, _, err := h.api.Pipelines.ListProjectPipelines(h.project, options, gitlab.WithContext(ctx))
	// A project without CI refuses the list, and still takes statuses.
	if err != nil && !errors.Is(err, ErrRefused) {
		return pipeline{}, err
	}
	for _, found := range newestFirst {
		if found != nil && (found.Ref == status.Branch || strings.HasPrefix(found.Ref, "refs/merge-requests/")) {
			return pipeline{id: found.ID, ref: found.Ref}, nil
		}
	}
	return pipeline{ref: status.Branch}, nil
}

func (h *gitLab) pendingIn(ctx context.Context, status Status) ([]pipeline, error) {
	options := &gitlab.GetCommitStatusesOptions{Name: &status.Context, ListOptions: gitLabPageOptions(1)}
	statuses, _, err := h.api.Commits.GetCommitStatuses(h.project, status.SHA, options, gitlab.WithContext(ctx))
	if err != nil && !errors.Is(err, ErrRefused) {
		return nil, err
	}
	var pipelines []pipeline
	for _, found := range statuses {
		if found != nil && found.Status == string(gitlab.Pending) {
			pipelines = append(pipelines, pipeline{id: found.PipelineID, ref: found.Ref})
		}
	}
	return pipelines, nil
}

func (h *gitLab) postStatus(ctx context.Context, status Status, target pipeline) error {
	options := &gitlab.SetCommitStatusOptions{State: gitLabStates[status.State], Name: &status.Context, Description: &status.Description}
	if status.URL != "" && len(status.URL) <= longestField {
		options.TargetURL = &status.URL
	}
	if target.ref != "" {
		options.Ref = &target.ref
	}
	if target.id != 0 {
		options.PipelineID = &target.id
	}
	_, _, err := h.api.Commits.SetCommitStatus(h.project, status.SHA, options, gitlab.WithContext(ctx))
	// GitLab refuses to make a status pending that is so already.
	refusal, refused := errors.AsType[*answerError](err)
	if refused && status.State == Pending && strings.Contains(refusal.message, "Cannot transition") {
		return nil
	}
	return err
}
