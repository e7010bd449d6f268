package vcs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/riverqueue/river"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/stacks"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/outbound"
	"github.com/loam-iac/loam/internal/server/store"
)

// PollAllWork is the periodic work of PollRepositories.
type PollAllWork struct{}

func (PollAllWork) Kind() string { return "poll-repositories" }

type pollWork struct {
	WorkspaceID string `json:"workspaceID"`
	// Prompted is set when a webhook asked for the look, and PullRequest if that was about one.
	Prompted    bool               `json:"prompted,omitempty"`
	PullRequest *model.PullRequest `json:"pullRequest,omitempty"`
}

func (pollWork) Kind() string { return "poll-repository" }

// InsertOpts allows one attempt, as the next look comes anyway.
func (pollWork) InsertOpts() river.InsertOpts {
	return river.InsertOpts{MaxAttempts: 1, Queue: store.SlowQueue}
}

// PollRepositories queues a look at each repository.
func PollRepositories(ctx context.Context, c *session.Service, _ *river.Job[PollAllWork]) error {
	return c.UpdateUnder(ctx, session.TheServer, store.NoRoot, func(s *session.Session) error {
		return eachFollower(s, func(_, _ string, work river.JobArgs) error { return s.Tx.EnqueueOnce(work) })
	})
}

// poll is one look at one workspace's repository. It works from what was known when it began, and
// gives up when another look or an edit has changed that.
type poll struct {
	*session.Service
	workspace *model.Workspace
	watch     *model.Watch
	host      *orgs.GitHost
	remote    *outbound.Remote
	// reported is the pull request that a webhook told of.
	reported *model.PullRequest
}

func (p *poll) lock() store.Lock { return store.RootOf(p.workspace.ID) }

var errOvertaken = errors.New("the repository or its watch changed during the look")

// PollRepository looks at one workspace's branch and pull requests.
func PollRepository(ctx context.Context, c *session.Service, job *river.Job[pollWork]) error {
	p := &poll{Service: c, reported: job.Args.PullRequest}
	err := c.View(ctx, session.TheServer, func(s *session.Session) (err error) {
		if p.watch, err = store.Watches.Get(s.Tx, job.Args.WorkspaceID); err != nil {
			return err
		}
		if p.workspace, err = store.Workspaces.Get(s.Tx, p.watch.ID); err != nil {
			return err
		}
		p.host, err = orgs.GitHostOf(trusted.Of(s), p.workspace.Repository.TokenID)
		return err
	})
	if err == nil {
		failure := orgs.Visit(ctx, trusted.ServiceOf(c), p.host, *p.workspace.Repository, func(remote *outbound.Remote) error {
			p.remote = remote
			return p.look(ctx)
		})
		if errors.Is(failure, errOvertaken) && job.Args.Prompted {
			return river.JobSnooze(0) // The other look may have begun before what the webhook told of.
		}
		err = p.recordProblem(ctx, failure)
	}
	if errors.Is(err, model.ErrNotFound) || errors.Is(err, errOvertaken) {
		return nil
	}
	return err
}

func (p *poll) look(ctx context.Context) error {
	head, err := p.remote.Head(ctx)
	if err != nil {
		return err
	}
	if head.SHA != p.watch.Commit {
		if err := p.followBranch(ctx, head); err != nil {
			return err
		}
	}
	if !p.workspace.SpeculativeEnabled {
		return nil
	}
	return p.planPullRequests(ctx, head)
}

func (p *poll) followBranch(ctx context.Context, head model.Commit) error {
	w, known := p.workspace, p.watch.Commit
	note := func(watch *model.Watch) { watch.Commit = head.SHA }
	if known != "" && !p.triggers(ctx, known, head) {
		return p.UpdateUnder(ctx, session.TheServer, p.lock(), func(s *session.Session) error { return p.update(s, note) })
	}
	// Until someone has started a first run, commits only become the current configuration.
	return p.ingest(ctx, head, model.ConfigurationSettings{AutoQueueRuns: w.QueueAllRuns || (known != "" && w.Sequence > 0)}, note)
}

// triggers says yes when the changed files cannot be told, as after a forced push or when a submodule has moved.
func (p *poll) triggers(ctx context.Context, base string, commit model.Commit) bool {
	files, err := p.remote.ChangedFiles(ctx, base, commit)
	return err != nil || p.workspace.TriggeredBy(files)
}

// openPullRequests knows only what a webhook said, on a host without an API.
func (p *poll) openPullRequests(ctx context.Context, branch string) (open []model.PullRequest, err error) {
	if p.host.Provider != model.PlainGit {
		open, err = p.remote.PullRequests(ctx, branch)
	}
	if p.reported != nil && p.reported.Into == branch {
		open = append(open, *p.reported)
	}
	return open, err
}

func (p *poll) planPullRequests(ctx context.Context, head model.Commit) error {
	open, err := p.openPullRequests(ctx, head.Branch)
	if err != nil {
		return err
	}
	// A pull request whose files cannot be fetched does not hold back the others.
	var failure error
	for _, request := range open {
		commit := p.remote.CommitOf(request)
		if slices.Contains(p.watch.PullRequests, commit.SHA) {
			continue
		}
		note := func(watch *model.Watch) {
			watch.PullRequests = append(slices.DeleteFunc(watch.PullRequests, func(sha string) bool {
				return !slices.ContainsFunc(open, func(r model.PullRequest) bool { return r.SHA == sha })
			}), commit.SHA)
		}
		if p.triggers(ctx, head.SHA, commit) {
			err = p.ingest(ctx, commit, model.ConfigurationSettings{AutoQueueRuns: true, Speculative: true}, note)
		} else {
			err = p.UpdateUnder(ctx, session.TheServer, p.lock(), func(s *session.Session) error { return p.update(s, note) })
		}
		if errors.Is(err, errOvertaken) {
			return err
		}
		if err != nil && failure == nil {
			failure = fmt.Errorf("pull request %d: %w", request.Number, err)
		}
	}
	return failure
}

// ingest makes a configuration version of a commit, and notes that in the same transaction.
func (p *poll) ingest(ctx context.Context, commit model.Commit, settings model.ConfigurationSettings, note func(*model.Watch)) error {
	archive, err := p.remote.Archive(ctx, &commit, "")
	if err != nil {
		return err
	}
	defer archive.Close()
	body := session.Upload{Reader: archive}
	return p.ReceiveArchive(ctx, session.TheServer, p.lock(), body, func(s *session.Session, upload *store.Upload) error {
		if err := p.update(s, note); err != nil {
			return err
		}
		version := runs.NewConfiguration(trusted.Of(s), p.workspace)
		version.ConfigurationSettings, version.Commit = settings, &commit
		if err := stacks.InsertConfiguration(trusted.Of(s), p.workspace, version, model.StackConfigurationSettings{}); err != nil {
			return err
		}
		return runs.AcceptConfiguration(trusted.Of(s), p.workspace, version, upload)
	})
}

// update changes the watch, unless it or the workspace's repository is no longer what the look began with.
func (p *poll) update(s *session.Session, note func(*model.Watch)) error {
	watch, err := store.Watches.Get(s.Tx, p.watch.ID)
	if err != nil {
		return err
	}
	w, err := store.Workspaces.Get(s.Tx, watch.ID)
	if err != nil {
		return err
	}
	if *w.Repository != *p.workspace.Repository || watch.Commit != p.watch.Commit || !slices.Equal(watch.PullRequests, p.watch.PullRequests) {
		return errOvertaken
	}
	note(watch)
	p.workspace, p.watch = w, watch
	return store.Watches.Update(s.Tx, watch)
}

// recordProblem shows on the workspace why a look failed, until one succeeds.
func (p *poll) recordProblem(ctx context.Context, failure error) error {
	var problem string
	if failure != nil {
		problem = failure.Error()
	}
	if problem == p.watch.Problem || errors.Is(failure, errOvertaken) || ctx.Err() != nil {
		return nil //nolint:nilerr // A look that the server's stop cut short is no problem of the repository's.
	}
	if failure != nil {
		p.Config.Logger.Warn("Following a repository failed", "workspace", p.watch.ID, "error", failure)
	}
	return p.UpdateUnder(ctx, session.TheServer, p.lock(), func(s *session.Session) error {
		if err := p.update(s, func(watch *model.Watch) { watch.Problem = problem }); err != nil {
			return err
		}
		return s.Touch(p.workspace)
	})
}
