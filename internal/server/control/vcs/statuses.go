package vcs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/protocol/review"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/outbound/githost"
)

const (
	// statusesAtOnce lets the overall status and the comment come again before a thousand others have been sent.
	statusesAtOnce = 50
	// mostPending is how many workspaces may be pending by name. Beyond that, each gets a status only once it has a result.
	mostPending = 20
)

func digest(value any) string { return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, value))) }

// overall is what a branch rule can require.
func (r *reviewed) overall() (githost.State, string) {
	switch result := r.result; {
	case r.Fork && len(result.Entries) > 0 && result.Count(review.Failed) == 0:
		return githost.Failure, "Not planned, since it is from a fork"
	case result.Count(review.Failed) > 0:
		return githost.Failure, result.Summary()
	case r.PlannedFor == "" && r.Closed:
		return githost.Canceled, "Closed before it was planned"
	case r.PlannedFor == "", result.Count(review.Pending) > 0:
		// Without counts, so that it need not be sent again for each plan that ends.
		return githost.Pending, "Under way"
	case result.Count(review.Waiting) > 0:
		return githost.Pending, result.Summary()
	case result.Count(review.Canceled) > 0:
		return githost.Canceled, result.Summary()
	default:
		return githost.Success, result.Summary()
	}
}

var statusOf = map[review.State]githost.State{
	review.Failed: githost.Failure, review.Canceled: githost.Canceled, review.Waiting: githost.Pending, review.Pending: githost.Pending,
	review.Changed: githost.Success, review.Applied: githost.Success, review.Unchanged: githost.Success,
}

func (r *report) record(sha, context string) *model.SentStatus {
	if at := slices.IndexFunc(r.sent.Statuses, func(s model.SentStatus) bool { return s.SHA == sha && s.Context == context }); at >= 0 {
		return &r.sent.Statuses[at]
	}
	return nil
}

// wantedStatuses begins with the overall one. A commit can be in two pull requests, and on a branch besides, so the names
// have the branch and the purpose.
func (r *report) wantedStatuses() []githost.Status {
	own, purpose := r.own, "plan"
	if own.Number == 0 {
		purpose = "apply"
	}
	overall := githost.Status{SHA: own.SHA, Branch: own.Branch, Context: r.prefix + "/" + own.Into + "/" + purpose}
	if own.Fork {
		overall.Branch = ""
	}
	overall.State, overall.Description = own.overall()
	entries := own.result.Sorted().Entries
	if own.Number == 0 && len(entries) == 0 && r.record(own.SHA, overall.Context) == nil {
		return nil
	}
	if len(entries) > 0 && own.result.Count(review.Pending) == 0 {
		overall.URL = entries[0].URL
	}
	wanted, few := []githost.Status{overall}, own.PlannedFor != "" && len(entries) <= mostPending
	for _, entry := range entries {
		status := overall
		status.Context, status.State = overall.Context+"/"+entry.Name, statusOf[entry.State]
		status.Description, status.URL = entry.Summary(), entry.URL
		crowded := status.State == githost.Pending && !few && r.record(own.SHA, status.Context) == nil
		if status.State != "" && !crowded && !strings.HasSuffix(entry.Name, unknownDeployments) {
			wanted = append(wanted, status)
		}
	}
	return wanted
}

// changedStatuses returns what the host has yet to hear, and whether there is more than that.
func (r *report) changedStatuses() (overall, others []githost.Status, more bool) {
	wanted := r.wantedStatuses()
	current := map[model.SentStatus]bool{}
	for i, status := range wanted {
		current[model.SentStatus{SHA: status.SHA, Context: status.Context}] = true
		switch sent := r.record(status.SHA, status.Context); {
		case r.shadowed, sent != nil && sent.Digest == digest(status):
		case i == 0:
			overall = append(overall, status)
		default:
			others = append(others, status)
		}
	}
	// Of the rest, those of an older commit keep their result. None stays pending, and none holds back the present commit.
	r.sent.Statuses = slices.DeleteFunc(r.sent.Statuses, func(sent model.SentStatus) bool {
		ending := githost.Status{SHA: sent.SHA, Context: sent.Context, State: githost.Canceled, Description: "A newer commit took its place"}
		if sent.SHA == r.own.SHA {
			ending.State, ending.Description = githost.Success, "Not planned under this name any more"
		}
		switch {
		case current[model.SentStatus{SHA: sent.SHA, Context: sent.Context}]:
			return false
		case sent.SHA == r.own.SHA && r.own.PlannedFor == "" && !r.own.Closed:
			return false // It may be about to get its plan.
		case !sent.Pending:
			return true
		}
		if !r.isOwnEntry(sent) {
			ending.State = githost.Canceled
		}
		others = append(others, ending)
		return false
	})
	return overall, others[:min(len(others), statusesAtOnce)], len(others) > statusesAtOnce
}

// isOwnEntry is false of a status for another target branch, which must not come to pass.
func (r *report) isOwnEntry(sent model.SentStatus) bool {
	return strings.HasPrefix(sent.Context, r.prefix+"/"+r.own.Into+"/plan/") || r.own.Number == 0
}

// intend records the statuses that may be pending from now on, whatever becomes of this attempt.
func (r *report) intend(ctx context.Context, statuses []githost.Status) error {
	news := false
	for _, status := range statuses {
		sent := r.record(status.SHA, status.Context)
		if sent == nil {
			r.sent.Statuses = append(r.sent.Statuses, model.SentStatus{SHA: status.SHA, Context: status.Context})
			sent = &r.sent.Statuses[len(r.sent.Statuses)-1]
		}
		if sent.Digest = ""; status.State == githost.Pending && !sent.Pending {
			sent.Pending, news = true, true
		}
	}
	if !news {
		return nil
	}
	return r.save(ctx)
}

func (r *report) setStatuses(ctx context.Context, statuses []githost.Status) error {
	for _, status := range statuses {
		// A host may have dropped a commit that a forced push has replaced.
		if err := r.api.SetStatus(ctx, status); err != nil && (status.SHA == r.own.SHA || !refused(err)) {
			return fmt.Errorf("setting a commit status: %w", err)
		}
		sent := r.record(status.SHA, status.Context)
		sent.Pending, sent.Digest = status.State == githost.Pending, digest(status)
	}
	return nil
}
