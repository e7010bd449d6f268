package outbound

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/loam-iac/loam/internal/model"
)

// pullRequest has the fields of both GitHub's pull requests and GitLab's merge requests.
type pullRequest struct {
	Number int `json:"number"`
	Head   struct {
		SHA  string `json:"sha"`
		Ref  string `json:"ref"`
		Repo struct {
			FullName string `json:"full_name"`
		} `json:"repo"`
	} `json:"head"`

	IID             int    `json:"iid"`
	SHA             string `json:"sha"`
	SourceBranch    string `json:"source_branch"`
	SourceProjectID int64  `json:"source_project_id"`
	TargetProjectID int64  `json:"target_project_id"`
}

// PullRequests returns the heads of the 100 open pull requests into a branch that changed last.
// Those from forks are left out: a plan runs their code with the workspace's credentials.
func (r *Remote) PullRequests(ctx context.Context, branch string) ([]model.Commit, error) {
	path := fmt.Sprintf("/repos/%s/pulls?state=open&sort=updated&direction=desc&base=", r.repository.Identifier)
	if r.connection.GitLab() {
		path = fmt.Sprintf("/projects/%s/merge_requests?state=opened&order_by=updated_at&target_branch=", url.PathEscape(r.repository.Identifier))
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
	var commits []model.Commit
	for _, pr := range open {
		commit, own := r.commit(pr.Head.SHA, pr.Head.Ref), strings.EqualFold(pr.Head.Repo.FullName, r.repository.Identifier)
		if r.connection.GitLab() {
			commit, own = r.commit(pr.SHA, pr.SourceBranch), pr.SourceProjectID == pr.TargetProjectID
		}
		if commit.PullRequest = max(pr.Number, pr.IID); own && shaPattern.MatchString(commit.SHA) {
			commits = append(commits, commit)
		}
	}
	return commits, nil
}
