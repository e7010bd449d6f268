package githost

import (
	"cmp"
	"context"
	"log/slog"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
	"golang.org/x/time/rate"

	"github.com/loam-iac/loam/internal/server/model"
)

type gitLab struct {
	api        *gitlab.Client
	credential credential
	project    string
}

func openGitLab(through *transport, root, project string) (Host, error) {
	api, err := gitlab.NewAuthSourceClient(gitlab.Unauthenticated{},
		gitlab.WithURLWarningLogger(slog.New(slog.DiscardHandler)), gitlab.WithBaseURL(root), gitlab.WithHTTPClient(through.client()),
		gitlab.WithoutRetries(), gitlab.WithCustomLimiter(rate.NewLimiter(rate.Inf, 0)),
	)
	if err != nil {
		return nil, failed("reading api-url", err)
	}
	return &gitLab{api: api, credential: through.credential, project: project}, nil
}

func (h *gitLab) GitToken(ctx context.Context) (string, error) { return h.credential.token(ctx) }

func (h *gitLab) IsPublic(ctx context.Context) (bool, error) {
	project, _, err := h.api.Projects.GetProject(h.project, nil, gitlab.WithContext(ctx))
	if err != nil {
		return false, failed("reading the repository", err)
	}
	return orZero(project).Visibility != gitlab.PrivateVisibility, nil
}

func (h *gitLab) OpenPullRequests(ctx context.Context) ([]model.PullRequest, error) {
	return openPullRequests(func(page int) ([]*gitlab.BasicMergeRequest, bool, error) {
		options := &gitlab.ListProjectMergeRequestsOptions{State: new("opened"), ListOptions: gitLabPageOptions(page)}
		return gitLabPage(h.api.MergeRequests.ListProjectMergeRequests(h.project, options, gitlab.WithContext(ctx)))
	}, func(m *gitlab.BasicMergeRequest) model.PullRequest { return fromGitLab(orZero(m)) })
}

func (h *gitLab) PullRequest(ctx context.Context, number int) (model.PullRequest, error) {
	request, _, err := h.api.MergeRequests.GetMergeRequest(h.project, int64(number), nil, gitlab.WithContext(ctx))
	if err != nil {
		return model.PullRequest{}, failed("reading the merge request", err)
	}
	return validated(fromGitLab(orZero(request).BasicMergeRequest))
}

func fromGitLab(m gitlab.BasicMergeRequest) model.PullRequest {
	request := model.PullRequest{
		Number: int(m.IID), SHA: m.SHA, Branch: m.SourceBranch, Into: m.TargetBranch,
		Fork: !sameRepository(m.SourceProjectID, m.TargetProjectID),
		// It is locked while it is being merged.
		Closed: m.State != "opened" && m.State != "locked",
	}
	if m.State == "merged" {
		// A fast-forward makes no merge commit, and moves the branch to the squashed commit or to the head.
		request.MergedAs = cmp.Or(m.MergeCommitSHA, m.SquashCommitSHA, m.SHA)
	}
	return request
}

func (h *gitLab) FindComment(ctx context.Context, number int, marker string) (int64, error) {
	notes, err := allPages(mostItems, func(page int) ([]*gitlab.Note, bool, error) {
		options := &gitlab.ListMergeRequestNotesOptions{OrderBy: new("created_at"), Sort: new("asc"), ListOptions: gitLabPageOptions(page)}
		return gitLabPage(h.api.Notes.ListMergeRequestNotes(h.project, int64(number), options, gitlab.WithContext(ctx)))
	})
	if err != nil {
		return 0, failed("listing the comments", err)
	}
	var marked []markedComment
	for _, note := range notes {
		if note != nil && !note.System && strings.HasPrefix(note.Body, marker) {
			marked = append(marked, markedComment{id: note.ID, author: note.Author.ID})
		}
	}
	return oldestOwn(marked, func() (int64, error) {
		user, _, err := h.api.Users.CurrentUser(gitlab.WithContext(ctx))
		return orZero(user).ID, err
	})
}

func (h *gitLab) PutComment(ctx context.Context, number int, id int64, body string) (int64, error) {
	if id != 0 {
		options := &gitlab.UpdateMergeRequestNoteOptions{Body: &body}
		note, _, err := h.api.Notes.UpdateMergeRequestNote(h.project, int64(number), id, options, gitlab.WithContext(ctx))
		return orZero(note).ID, failed("editing the comment", err)
	}
	options := &gitlab.CreateMergeRequestNoteOptions{Body: &body}
	note, _, err := h.api.Notes.CreateMergeRequestNote(h.project, int64(number), options, gitlab.WithContext(ctx))
	return orZero(note).ID, failed("creating a comment", err)
}

func (h *gitLab) Webhooks(ctx context.Context) ([]Hook, error) {
	listed, err := allPages(mostItems, func(page int) ([]*gitlab.ProjectHook, bool, error) {
		options := &gitlab.ListProjectHooksOptions{ListOptions: gitLabPageOptions(page)}
		return gitLabPage(h.api.Projects.ListProjectHooks(h.project, options, gitlab.WithContext(ctx)))
	})
	var hooks []Hook
	for _, hook := range listed {
		if hook != nil {
			hooks = append(hooks, Hook{ID: hook.ID, URL: hook.URL})
		}
	}
	return hooks, failed("listing the webhooks", err)
}

func (h *gitLab) PutWebhook(ctx context.Context, hook Hook, secret string) error {
	on := new(true)
	if hook.ID != 0 {
		options := &gitlab.EditProjectHookOptions{URL: &hook.URL, Token: &secret, PushEvents: on, TagPushEvents: on, MergeRequestsEvents: on}
		_, _, err := h.api.Projects.EditProjectHook(h.project, hook.ID, options, gitlab.WithContext(ctx))
		return failed("editing the webhook", err)
	}
	options := &gitlab.AddProjectHookOptions{URL: &hook.URL, Token: &secret, PushEvents: on, TagPushEvents: on, MergeRequestsEvents: on}
	_, _, err := h.api.Projects.AddProjectHook(h.project, options, gitlab.WithContext(ctx))
	return failed("creating a webhook", err)
}

func (h *gitLab) DeleteWebhook(ctx context.Context, id int64) error {
	_, err := h.api.Projects.DeleteProjectHook(h.project, id, gitlab.WithContext(ctx))
	return failed("deleting the webhook", err)
}

func gitLabPageOptions(page int) gitlab.ListOptions {
	return gitlab.ListOptions{Page: int64(page), PerPage: pageSize}
}

func gitLabPage[T any](items []T, response *gitlab.Response, err error) ([]T, bool, error) {
	return items, err == nil && response.NextPage != 0, err
}

// orZero guards against the nil that the library returns with an error, and for an answer of null.
func orZero[T any](value *T) T {
	if value == nil {
		return *new(T)
	}
	return *value
}
