package githost

import (
	"context"
	"net/url"
	"strings"

	"github.com/google/go-github/v93/github"

	"github.com/loam-iac/loam/internal/server/model"
)

type gitHub struct {
	api        *github.Client
	credential credential
	// owner and name are escaped, which the library leaves to its caller.
	owner, name string
	appID       int64
}

func openGitHub(through *transport, root, owner, name string, appID int64) (Host, error) {
	api, err := gitHubClient(through, root)
	if err != nil {
		return nil, err
	}
	return &gitHub{api: api, credential: through.credential, owner: url.PathEscape(owner), name: url.PathEscape(name), appID: appID}, nil
}

func gitHubClient(through *transport, root string) (*github.Client, error) {
	api, err := github.NewClient(github.WithHTTPClient(through.client()), github.WithURLs(&root, nil), github.WithDisableRateLimitCheck())
	return api, failed("reading api-url", err)
}

func (h *gitHub) GitToken(ctx context.Context) (string, error) { return h.credential.token(ctx) }

func (h *gitHub) IsPublic(ctx context.Context) (bool, error) {
	repository, _, err := h.api.Repositories.Get(ctx, h.owner, h.name)
	if err != nil {
		return false, failed("reading the repository", err)
	}
	// An internal repository is private too.
	return !repository.GetPrivate() || repository.GetVisibility() == "internal", nil
}

func (h *gitHub) OpenPullRequests(ctx context.Context) ([]model.PullRequest, error) {
	return openPullRequests(func(page int) ([]*github.PullRequest, bool, error) {
		options := &github.PullRequestListOptions{State: "open", ListOptions: github.ListOptions{Page: page, PerPage: pageSize}}
		return gitHubPage(h.api.PullRequests.List(ctx, h.owner, h.name, options))
	}, fromGitHub)
}

func (h *gitHub) PullRequest(ctx context.Context, number int) (model.PullRequest, error) {
	request, _, err := h.api.PullRequests.Get(ctx, h.owner, h.name, number)
	if err != nil {
		return model.PullRequest{}, failed("reading the pull request", err)
	}
	return validated(fromGitHub(request))
}

func fromGitHub(p *github.PullRequest) model.PullRequest {
	head, base := p.GetHead(), p.GetBase()
	request := model.PullRequest{
		Number: p.GetNumber(), SHA: head.GetSHA(), Branch: head.GetRef(), Into: base.GetRef(), Closed: p.GetState() != "open",
		Fork: !sameRepository(head.GetRepo().GetID(), base.GetRepo().GetID()),
	}
	// Until the merge, that field names a trial merge.
	if p.GetMerged() || p.MergedAt != nil {
		request.MergedAs = p.GetMergeCommitSHA()
	}
	return request
}

func (h *gitHub) SetStatus(ctx context.Context, status Status) error {
	const longestDescription = 140
	status = status.fitted(longestDescription)
	body := github.RepoStatus{State: new(status.State.orError()), Context: &status.Context, Description: &status.Description}
	if status.URL != "" {
		body.TargetURL = &status.URL
	}
	_, _, err := h.api.Repositories.CreateStatus(ctx, h.owner, h.name, status.SHA, body)
	return failed("setting a commit status", err)
}

func (h *gitHub) FindComment(ctx context.Context, number int, marker string) (int64, error) {
	comments, err := allPages(mostItems, func(page int) ([]*github.IssueComment, bool, error) {
		options := &github.IssueListCommentsOptions{ListOptions: github.ListOptions{Page: page, PerPage: pageSize}}
		return gitHubPage(h.api.Issues.ListComments(ctx, h.owner, h.name, number, options))
	})
	if err != nil {
		return 0, failed("listing the comments", err)
	}
	var marked []markedComment
	for _, comment := range comments {
		if strings.HasPrefix(comment.GetBody(), marker) {
			marked = append(marked, markedComment{id: comment.GetID(), author: h.authorOf(comment)})
		}
	}
	return oldestOwn(marked, func() (int64, error) {
		if h.appID != 0 {
			return h.appID, nil
		}
		user, _, err := h.api.Users.Get(ctx, "")
		return user.GetID(), err
	})
}

// authorOf gives a user's id for a token. An App cannot ask who its bot is, so for an App it gives the id of a bot's App.
func (h *gitHub) authorOf(comment *github.IssueComment) int64 {
	switch {
	case h.appID == 0:
		return comment.GetUser().GetID()
	case comment.GetUser().GetType() == "Bot":
		return comment.GetPerformedViaGithubApp().GetID()
	}
	return 0
}

func (h *gitHub) PutComment(ctx context.Context, number int, id int64, body string) (int64, error) {
	if id != 0 {
		comment, _, err := h.api.Issues.UpdateComment(ctx, h.owner, h.name, id, github.IssueCommentRequest{Body: body})
		return comment.GetID(), failed("editing the comment", err)
	}
	comment, _, err := h.api.Issues.CreateComment(ctx, h.owner, h.name, number, github.IssueCommentRequest{Body: body})
	return comment.GetID(), failed("creating a comment", err)
}

func (h *gitHub) Webhooks(ctx context.Context) ([]Hook, error) {
	listed, err := allPages(mostItems, func(page int) ([]*github.Hook, bool, error) {
		return gitHubPage(h.api.Repositories.ListHooks(ctx, h.owner, h.name, &github.ListOptions{Page: page, PerPage: pageSize}))
	})
	var hooks []Hook
	for _, hook := range listed {
		hooks = append(hooks, Hook{ID: hook.GetID(), URL: hook.GetConfig().GetURL()})
	}
	return hooks, failed("listing the webhooks", err)
}

func (h *gitHub) PutWebhook(ctx context.Context, hook Hook, secret string) error {
	// A push of a tag is a push.
	body := &github.Hook{
		Active: new(true), Events: []string{"push", "pull_request"},
		Config: &github.HookConfig{URL: &hook.URL, ContentType: new("json"), Secret: &secret},
	}
	if hook.ID != 0 {
		_, _, err := h.api.Repositories.EditHook(ctx, h.owner, h.name, hook.ID, body)
		return failed("editing the webhook", err)
	}
	_, _, err := h.api.Repositories.CreateHook(ctx, h.owner, h.name, body)
	return failed("creating a webhook", err)
}

func (h *gitHub) DeleteWebhook(ctx context.Context, id int64) error {
	_, err := h.api.Repositories.DeleteHook(ctx, h.owner, h.name, id)
	return failed("deleting the webhook", err)
}

func gitHubPage[T any](items []T, response *github.Response, err error) ([]T, bool, error) {
	return items, err == nil && response.NextPage != 0, err
}
