package vcs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/outbound"
	"github.com/loam-iac/loam/internal/server/store"
)

func (l *look) branchOf(f *follower) string { return cmp.Or(f.Repository.Branch, l.branches.Default) }

func (l *look) followBranches(ctx context.Context) error {
	behind := map[string][]*follower{}
	for _, f := range l.followers {
		switch branch := l.branchOf(f); l.branches.Heads[branch] {
		case "":
			f.problem = fmt.Errorf("repository %s has no branch %q", f.Repository.Identifier, cmp.Or(branch, "HEAD"))
		case f.watch.Commit:
		default:
			behind[branch] = append(behind[branch], f)
		}
	}
	for _, branch := range slices.Sorted(maps.Keys(behind)) {
		if err := l.followBranch(ctx, branch, behind[branch]); err != nil {
			return err
		}
	}
	return nil
}

// followBranch brings followers to the branch's head: first those that it affects, and then the rest.
func (l *look) followBranch(ctx context.Context, branch string, followers []*follower) error {
	head := l.branches.Heads[branch]
	r, err := l.reviewCommit(ctx, branch, followers)
	if err != nil {
		return err
	}
	since := map[string]outbound.Changes{"": {Unknown: true}}
	var unaffected []*follower
	for _, f := range followers {
		known := f.watch.Commit
		if _, compared := since[known]; !compared {
			// A commit that a forced push has removed may be gone. Then anything may have changed.
			since[known], _ = l.remote.ChangesBetween(ctx, known, head)
		}
		if !affects(since[known], f) {
			unaffected = append(unaffected, f)
			continue
		}
		// Until someone has started a first run, commits only become the current configuration.
		settings := model.ConfigurationSettings{AutoQueueRuns: f.QueueAllRuns || (known != "" && f.Sequence > 0)}
		if err := l.ingest(ctx, f, ingestion{sha: head, branch: branch, settings: settings, review: r}); err != nil {
			return err
		}
	}
	if r != nil && r.PlannedFor == "" {
		r.PlannedFor = head
		if err := l.saveReview(ctx, r); err != nil {
			return err
		}
	}
	for _, f := range unaffected {
		err := l.UpdateUnder(ctx, session.TheServer, store.RootOf(f.ID), func(s *session.Session) error {
			return f.change(s, func(_ *model.Workspace, watch *model.Watch) error { return passBy(s, r, watch, head) })
		})
		if err == nil {
			f.watch.Commit = head
		} else if !errors.Is(err, errOvertaken) {
			return err
		}
	}
	return nil
}

// passBy notes a commit that does not affect a workspace. An earlier look may have failed to find that out.
func passBy(s *session.Session, r *model.Review, watch *model.Watch, head string) error {
	if r != nil {
		if err := dropPlan(s, r.ID, watch.ID); err != nil {
			return err
		}
	}
	watch.Commit = head
	return store.Watches.Update(s.Tx, watch)
}

func affects(changes outbound.Changes, f *follower) bool {
	return changes.Unknown || f.TriggeredBy(changes.Files)
}

// reviewCommit returns the review of a branch's head. There is none without a host to tell, or if the head is only new to the followers.
func (l *look) reviewCommit(ctx context.Context, branch string, followers []*follower) (*model.Review, error) {
	if l.api == nil || !slices.ContainsFunc(followers, func(f *follower) bool { return f.watch.Commit != "" }) {
		return nil, nil
	}
	var latest []*model.Review
	if err := l.View(ctx, session.TheServer, func(s *session.Session) (err error) {
		latest, err = s.Tx.CommitReviews(l.repository.ID, branch, 1)
		return err
	}); err != nil {
		return nil, err
	}
	head := l.branches.Heads[branch]
	for _, last := range latest {
		if last.SHA == head {
			return last, nil
		}
		// Those that an interrupted look did not come to go straight to the new head.
		if last.PlannedFor == "" {
			last.PlannedFor = last.SHA
			if err := l.saveReview(ctx, last); err != nil {
				return nil, err
			}
		}
	}
	r := l.newReview(model.PullRequest{SHA: head, Branch: branch, Into: branch})
	return r, l.saveReview(ctx, r)
}
