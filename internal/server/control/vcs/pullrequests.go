package vcs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/outbound"
	"github.com/loam-iac/loam/internal/server/outbound/githost"
)

// planningTime is how long a pull request's plans may wait and work before they are canceled.
const planningTime = 12 * time.Hour

// listing is what a look knows of the pull requests.
type listing struct {
	// requests has each that is open, and each that is known to have been closed since the last look.
	requests []model.PullRequest
	// err is why the host could not be asked. Then the requests are those of earlier looks and of the webhook.
	err error
}

func (l *look) openReviews(ctx context.Context) (open []*model.Review, err error) {
	err = l.View(ctx, session.TheServer, func(s *session.Session) error {
		open, err = s.Tx.OpenReviews(l.repository.ID)
		return err
	})
	return open, err
}

// listPullRequests believes a webhook only where it cannot ask the host, as webhooks may come late, or twice.
func (l *look) listPullRequests(ctx context.Context, told *model.PullRequest) (found listing) {
	known, err := l.openReviews(ctx)
	if err != nil {
		return listing{err: err}
	}
	plans := slices.ContainsFunc(l.followers, func(f *follower) bool { return f.SpeculativeEnabled })
	listed := false
	if l.api != nil && (plans || len(known) > 0) {
		found.requests, found.err = l.api.OpenPullRequests(ctx)
		listed = found.err == nil
	}
	if !listed && told != nil {
		found.requests = append(found.requests, *told)
	}
	for _, r := range known {
		if slices.ContainsFunc(found.requests, func(request model.PullRequest) bool { return request.Number == r.Number }) {
			continue
		}
		request := r.PullRequest
		if listed {
			// It is missing from the list, which may only have shifted between two pages.
			switch now, err := l.api.PullRequest(ctx, r.Number); {
			case err == nil:
				request = now
			case errors.Is(err, githost.ErrNotFound):
				request.Closed = true
			default:
				found.err = err
			}
		}
		found.requests = append(found.requests, request)
	}
	return found
}

func (l *look) followPullRequests(ctx context.Context, found listing) error {
	open, err := l.openReviews(ctx)
	if err != nil {
		return err
	}
	for _, request := range found.requests {
		var r *model.Review
		if at := slices.IndexFunc(open, func(r *model.Review) bool { return r.Number == request.Number }); at >= 0 {
			r = open[at]
		}
		if err := l.followPullRequest(ctx, request, r); err != nil {
			return fmt.Errorf("pull request %d: %w", request.Number, err)
		}
	}
	return nil
}

// followPullRequest takes the review that is open, if there is one.
func (l *look) followPullRequest(ctx context.Context, request model.PullRequest, r *model.Review) (err error) {
	// Git has a push before the host's API does, and no webhook can turn it back.
	head, exists := l.branches.Heads[request.Branch]
	if exists && !request.Fork {
		request.SHA = head
	}
	// Nothing else tells of the end of a pull request whose webhook was lost.
	abandoned := l.api == nil && !exists && r != nil && r.Branch != ""
	planners := slices.DeleteFunc(slices.Clone(l.followers), func(f *follower) bool { return !l.plansFor(f, request.Into) })
	switch {
	case r != nil && (request.Closed || abandoned || len(planners) == 0):
		return l.closeReview(ctx, r, request)
	case request.Closed, len(planners) == 0, request.Fork && l.api == nil:
		return nil
	case r == nil:
		if r, err = l.reviewOf(ctx, request); err != nil {
			return err
		}
	}
	if r.Version == 0 || r.PullRequest != request {
		r.PullRequest, r.Round, r.PlannedFor, r.AppliedID = request, r.Round+1, "", ""
		if err := l.saveReview(ctx, r); err != nil {
			return err
		}
	}
	return l.keepPlanned(ctx, r, planners)
}

func (l *look) keepPlanned(ctx context.Context, r *model.Review, planners []*follower) error {
	if asked := digestOf(planners); r.PlannedFor != asked || r.Incomplete {
		return l.plan(ctx, r, planners, asked)
	}
	if r.Deadline.IsZero() || l.Now().Before(r.Deadline) {
		return nil
	}
	return l.endPlans(ctx, r)
}

func (l *look) plansFor(f *follower, branch string) bool {
	return f.SpeculativeEnabled && l.branchOf(f) == branch && l.branches.Heads[branch] != ""
}

func (l *look) plannedBranches() (branches []string) {
	for _, f := range l.followers {
		if branch := l.branchOf(f); l.plansFor(f, branch) {
			branches = append(branches, branch)
		}
	}
	return branches
}

// reviewOf returns the review that a pull request had before it was closed, with its comment, or else a new one.
func (l *look) reviewOf(ctx context.Context, request model.PullRequest) (r *model.Review, err error) {
	err = l.View(ctx, session.TheServer, func(s *session.Session) error {
		r, err = s.Tx.ReviewOf(l.repository.ID, request.Number)
		return err
	})
	return cmp.Or(r, l.newReview(request)), err
}

// digestOf changes with all that decides which followers a pull request affects.
func digestOf(followers []*follower) string {
	hash := sha256.New()
	for _, f := range followers {
		fmt.Fprintf(hash, "%s %t %q %q %q\n", f.ID, f.FileTriggersEnabled, f.WorkingDirectory, f.TriggerPatterns, f.TriggerPrefixes)
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}

func (l *look) plansOf(ctx context.Context, r *model.Review) (plans []*model.ReviewPlan, err error) {
	err = l.View(ctx, session.TheServer, func(s *session.Session) error {
		plans, err = s.Tx.PlansOf(r.ID)
		return err
	})
	return plans, err
}

// plan gives each follower that the pull request affects one plan of this round, and cancels all others.
func (l *look) plan(ctx context.Context, r *model.Review, planners []*follower, asked string) error {
	changes, failure := l.changesOf(ctx, r)
	r.Incomplete, r.Behind = failure != nil, changes.Behind
	missing := map[string]bool{}
	for _, f := range planners {
		missing[f.ID] = affects(changes, f)
	}
	plans, err := l.plansOf(ctx, r)
	if err != nil {
		return err
	}
	for _, plan := range plans {
		if plan.Round == r.Round && missing[plan.WorkspaceID] {
			missing[plan.WorkspaceID] = plan.Problem != ""
		} else if err := l.cancelPlan(ctx, plan, true); err != nil {
			return err
		}
	}
	speculative := model.ConfigurationSettings{AutoQueueRuns: true, Speculative: true}
	for _, f := range planners {
		switch {
		case !missing[f.ID]:
		case failure != nil:
			err = l.notePlan(ctx, f, r, messageOf(failure))
		case r.Fork:
			// A plan runs the pull request's code with the workspace's credentials.
			err = l.notePlan(ctx, f, r, "")
		default:
			err = l.ingest(ctx, f, ingestion{sha: r.SHA, branch: r.Branch, settings: speculative, review: r})
		}
		if err != nil {
			return err
		}
	}
	r.PlannedFor, r.Deadline = asked, l.Now().Add(planningTime)
	return l.saveReview(ctx, r)
}

func (l *look) changesOf(ctx context.Context, r *model.Review) (outbound.Changes, error) {
	if r.Fork {
		return l.remote.ChangesOfFork(ctx, l.branches.Heads[r.Into], r.SHA)
	}
	return l.remote.ChangesOfBranch(ctx, l.branches.Heads[r.Into], r.SHA)
}

// endPlans cancels those that have not ended.
func (l *look) endPlans(ctx context.Context, r *model.Review) error {
	plans, err := l.plansOf(ctx, r)
	for _, plan := range plans {
		if err := l.cancelPlan(ctx, plan, false); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	r.Deadline = time.Time{}
	return l.saveReview(ctx, r)
}

// closeAll ends the reviews of a repository that no workspace follows.
func (l *look) closeAll(ctx context.Context) error {
	open, err := l.openReviews(ctx)
	if err != nil {
		return err
	}
	for _, r := range open {
		if err := l.closeReview(ctx, r, r.PullRequest); err != nil {
			return err
		}
	}
	return l.write(ctx, func(s *session.Session) error { return s.Tx.CloseCommitReviews(l.repository.ID) })
}

// closeReview is also for a pull request that is open, into a branch that nothing plans for any more.
func (l *look) closeReview(ctx context.Context, r *model.Review, request model.PullRequest) (err error) {
	r.Closed, r.MergedAs = true, request.MergedAs
	if r.MergedAs != "" && r.Into == request.Into && l.api != nil {
		if r.AppliedID, err = l.commitReviewWith(ctx, r); err != nil {
			return err
		}
	}
	return l.endPlans(ctx, r)
}

// commitReviewWith returns the review of the first commit that was seen to hold a merged pull request, or nothing.
func (l *look) commitReviewWith(ctx context.Context, merged *model.Review) (string, error) {
	const most = 100
	var commits []*model.Review
	if err := l.View(ctx, session.TheServer, func(s *session.Session) (err error) {
		commits, err = s.Tx.CommitReviews(l.repository.ID, merged.Into, most)
		return err
	}); err != nil {
		return "", err
	}
	if at := slices.IndexFunc(commits, func(c *model.Review) bool { return c.SHA == merged.MergedAs }); at >= 0 {
		return commits[at].ID, nil
	}
	id := ""
	for _, commit := range commits {
		// One that cannot be fetched has been removed by a forced push.
		if base, _ := l.remote.MergeBase(ctx, commit.SHA, merged.MergedAs); base != merged.MergedAs {
			break
		}
		id = commit.ID
	}
	return id, context.Cause(ctx)
}
