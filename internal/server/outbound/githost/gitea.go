package githost

import (
	"context"
	"strings"

	"code.gitea.io/sdk/gitea"

	"github.com/loam-iac/loam/internal/server/model"
)

// giteaPageSize is the most that Gitea gives unless it is set up otherwise.
const giteaPageSize = 50

type giteaHost struct {
	through           *transport
	site, owner, name string
}

func openGitea(through *transport, root, owner, name string) Host {
	return &giteaHost{through: through, site: strings.TrimSuffix(root, "/api/v1"), owner: owner, name: name}
}

// api returns a client for one call, as the library keeps the context in its client.
func (h *giteaHost) api(ctx context.Context) *gitea.Client {
	// Only asking for the version can fail, which the empty version turns off.
	client, _ := gitea.NewClient(h.site, gitea.SetHTTPClient(h.through.client()), gitea.SetContext(ctx), gitea.SetGiteaVersion(""))
	return client
}

func (h *giteaHost) GitToken(ctx context.Context) (string, error) {
	return h.through.credential.token(ctx)
}

func (h *giteaHost) IsPublic(ctx context.Context) (bool, error) {
	repository, _, err := h.api(ctx).GetRepo(h.owner, h.name)
	if err != nil {
		return false, failed("reading the repository", err)
	}
	return !repository.Private, nil
}

func (h *giteaHost) OpenPullRequests(ctx context.Context) ([]model.PullRequest, error) {
	return openPullRequests(func(page int) ([]*gitea.PullRequest, bool, error) {
		options := gitea.ListPullRequestsOptions{State: gitea.StateOpen, ListOptions: gitea.ListOptions{Page: page, PageSize: giteaPageSize}}
		return giteaPage(h.api(ctx).ListRepoPullRequests(h.owner, h.name, options))
	}, fromGitea)
}

func (h *giteaHost) PullRequest(ctx context.Context, number int) (model.PullRequest, error) {
	request, _, err := h.api(ctx).GetPullRequest(h.owner, h.name, int64(number))
	if err != nil {
		return model.PullRequest{}, failed("reading the pull request", err)
	}
	return validated(fromGitea(request))
}

func fromGitea(p *gitea.PullRequest) model.PullRequest {
	if p == nil || p.Head == nil || p.Base == nil {
		return model.PullRequest{}
	}
	request := model.PullRequest{
		Number: int(p.Index), SHA: p.Head.Sha, Branch: p.Head.Name, Into: p.Base.Ref, Closed: p.State != gitea.StateOpen,
	}
	// By AGit, whoever can read opens a pull request whose head is in the repository itself. It has no label, and its ref is
	// refs/pull/N/head. The ref is also that once a branch has been deleted, as it often is by the merge.
	isBranch := p.Head.Name != "" && (p.Head.Ref == p.Head.Name || request.Closed)
	request.Fork = !isBranch || !sameRepository(p.Head.RepoID, p.Base.RepoID)
	if p.HasMerged && p.MergedCommitID != nil {
		request.MergedAs = *p.MergedCommitID
	}
	return request
}

func (h *giteaHost) SetStatus(ctx context.Context, status Status) error {
	status = status.fitted(longestField)
	_, _, err := h.api(ctx).CreateStatus(h.owner, h.name, status.SHA, gitea.CreateStatusOption{
		State: gitea.StatusState(status.State.orError()), Context: status.Context, Description: status.Description, TargetURL: status.URL,
	})
	return failed("setting a commit status", err)
}

func (h *giteaHost) FindComment(ctx context.Context, number int, marker string) (int64, error) {
	// This list has no pages.
	comments, _, err := h.api(ctx).ListIssueComments(h.owner, h.name, int64(number), gitea.ListIssueCommentOptions{})
	if err != nil {
		return 0, failed("listing the comments", err)
	}
	var marked []markedComment
	for _, comment := range comments {
		if comment != nil && comment.Poster != nil && strings.HasPrefix(comment.Body, marker) {
			marked = append(marked, markedComment{id: comment.ID, author: comment.Poster.ID})
		}
	}
	return oldestOwn(marked, func() (int64, error) {
		user, _, err := h.api(ctx).GetMyUserInfo()
		if err != nil {
			return 0, err
		}
		return user.ID, nil
	})
}

func (h *giteaHost) PutComment(ctx context.Context, number int, id int64, body string) (int64, error) {
	if id != 0 {
		if _, _, err := h.api(ctx).EditIssueComment(h.owner, h.name, id, gitea.EditIssueCommentOption{Body: body}); err != nil {
			return 0, failed("editing the comment", err)
		}
		return id, nil
	}
	comment, _, err := h.api(ctx).CreateIssueComment(h.owner, h.name, int64(number), gitea.CreateIssueCommentOption{Body: body})
	if err != nil {
		return 0, failed("creating a comment", err)
	}
	return comment.ID, nil
}

func (h *giteaHost) Webhooks(ctx context.Context) ([]Hook, error) {
	listed, err := allPages(mostItems, func(page int) ([]*gitea.Hook, bool, error) {
		options := gitea.ListHooksOptions{ListOptions: gitea.ListOptions{Page: page, PageSize: giteaPageSize}}
		return giteaPage(h.api(ctx).ListRepoHooks(h.owner, h.name, options))
	})
	var hooks []Hook
	for _, hook := range listed {
		if hook != nil {
			hooks = append(hooks, Hook{ID: hook.ID, URL: hook.Config["url"]})
		}
	}
	return hooks, failed("listing the webhooks", err)
}

// PutWebhook replaces a webhook, as an edit leaves its secret as it was.
func (h *giteaHost) PutWebhook(ctx context.Context, hook Hook, secret string) error {
	if hook.ID != 0 {
		if err := h.DeleteWebhook(ctx, hook.ID); err != nil {
			return err
		}
	}
	// "pull_request" stands for all of their events, such as a push to one. A push of a tag is a push.
	_, _, err := h.api(ctx).CreateRepoHook(h.owner, h.name, gitea.CreateHookOption{
		Type: gitea.HookTypeGitea, Active: true, Events: []string{"push", "pull_request"},
		Config: map[string]string{"url": hook.URL, "content_type": "json", "secret": secret},
	})
	return failed("creating a webhook", err)
}

func (h *giteaHost) DeleteWebhook(ctx context.Context, id int64) error {
	_, err := h.api(ctx).DeleteRepoHook(h.owner, h.name, id)
	return failed("deleting the webhook", err)
}

func giteaPage[T any](items []T, response *gitea.Response, err error) ([]T, bool, error) {
	return items, err == nil && response.NextPage != 0, err
}
