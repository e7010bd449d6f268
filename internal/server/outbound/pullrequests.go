package outbound

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/loam-iac/loam/internal/server/model"
)

// pullRequest has the fields of both GitHub's pull requests and GitLab's merge requests.
type pullRequest struct {
	State string `json:"state"`

	Number int `json:"number"`
	Base   struct {
		Ref string `json:"ref"`
	} `json:"base"`
	Head struct {
		SHA  string `json:"sha"`
		Ref  string `json:"ref"`
		Repo struct {
			FullName string `json:"full_name"`
		} `json:"repo"`
	} `json:"head"`

	IID             int    `json:"iid"`
	SHA             string `json:"sha"`
	SourceBranch    string `json:"source_branch"`
	TargetBranch    string `json:"target_branch"`
	SourceProjectID int64  `json:"source_project_id"`
	TargetProjectID int64  `json:"target_project_id"`
}

// PullRequests asks the host's API for the 100 open pull requests into a branch that changed last.
func (r *Remote) PullRequests(ctx context.Context, branch string) ([]model.PullRequest, error) {
	name := model.RepositoryName(r.repository.Identifier)
	path := fmt.Sprintf("/repos/%s/pulls?state=open&sort=updated&direction=desc&base=", escapePath(name))
	if r.connection.GitLab() {
		path = fmt.Sprintf("/projects/%s/merge_requests?state=opened&order_by=updated_at&target_branch=", url.PathEscape(name))
	}
	address := strings.TrimSuffix(r.connection.APIRoot, "/") + path + url.QueryEscape(branch) + "&per_page=100"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+r.connection.Token)
	var open []pullRequest
	_, body, err := r.client.do(request)
	if err == nil {
		err = json.Unmarshal(body, &open)
	}
	if err != nil {
		return nil, fmt.Errorf("listing the pull requests of %s: %w", r.repository.Identifier, err)
	}
	var own []model.PullRequest
	for _, request := range open {
		if found := request.ownIn(name); found != nil {
			own = append(own, *found)
		}
	}
	return own, nil
}

// ownIn returns nil for a pull request from a fork, as a plan runs its code with the workspace's credentials.
func (p *pullRequest) ownIn(identifier string) *model.PullRequest {
	found := model.PullRequest{Number: p.Number, SHA: p.Head.SHA, Branch: p.Head.Ref, Into: p.Base.Ref}
	own := strings.EqualFold(p.Head.Repo.FullName, identifier)
	if p.IID != 0 {
		found = model.PullRequest{Number: p.IID, SHA: p.SHA, Branch: p.SourceBranch, Into: p.TargetBranch}
		own = p.SourceProjectID == p.TargetProjectID
	}
	if !own || !shaPattern.MatchString(found.SHA) {
		return nil
	}
	return &found
}

// CommitOf returns a pull request's head.
func (r *Remote) CommitOf(request model.PullRequest) model.Commit {
	commit := r.commit(request.SHA, request.Branch)
	commit.PullRequest = request.Number
	return commit
}
