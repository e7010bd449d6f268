package githost

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"strings"

	"code.gitea.io/sdk/gitea"
	"github.com/google/go-github/v93/github"
	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/loam-iac/loam/internal/server/model"
)

// Webhook is a Git host's report of a push, a tag or a pull request.
type Webhook struct {
	Header http.Header
	Body   []byte
}

// SignedWith tells whether the host knows the secret. No webhook is signed with the empty one.
func (w Webhook) SignedWith(secret string) bool {
	if secret == "" {
		return false
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(w.Body)
	signature := hex.EncodeToString(mac.Sum(nil))
	has := func(header, want string) bool { return hmac.Equal([]byte(w.Header.Get(header)), []byte(want)) }
	return has("X-Hub-Signature-256", "sha256="+signature) || has("X-Gitlab-Token", secret) ||
		has("X-Gitea-Signature", signature) || has("X-Forgejo-Signature", signature)
}

// webhookBody has the fields of all three hosts.
type webhookBody struct {
	Repository struct {
		FullName string `json:"full_name"`
	} `json:"repository"`
	PullRequest *json.RawMessage `json:"pull_request"`

	Project struct {
		Path string `json:"path_with_namespace"`
	} `json:"project"`
	Kind       string          `json:"object_kind"`
	Attributes json.RawMessage `json:"object_attributes"`
}

// Read returns the repository's path, and the pull request that the webhook is about, if any.
// GitLab's may lack MergedAs after a fast-forward, which Host.PullRequest has.
func (w Webhook) Read() (identifier string, request *model.PullRequest, err error) {
	var body webhookBody
	var found model.PullRequest
	err = json.Unmarshal(w.Body, &body)
	switch {
	case err != nil:
	case body.Kind == "merge_request":
		found, err = readMergeRequest(body.Attributes)
	case body.PullRequest != nil:
		found, err = readPullRequest(*body.PullRequest, body.Repository.FullName)
	}
	if err != nil {
		return "", nil, model.Malformed(
			`the webhook's body is not JSON as GitHub or GitLab send it; set its content type to "application/json"`)
	}
	if validate(found) == nil {
		request = &found
	}
	return cmp.Or(body.Project.Path, body.Repository.FullName), request, nil
}

// readPullRequest tells Gitea's form from GitHub's by the body, as the signature does not cover the headers.
func readPullRequest(text []byte, repository string) (model.PullRequest, error) {
	var probe struct {
		Base struct {
			RepoID *int64 `json:"repo_id"`
		} `json:"base"`
	}
	if err := json.Unmarshal(text, &probe); err != nil {
		return model.PullRequest{}, err
	}
	if probe.Base.RepoID != nil {
		var request gitea.PullRequest
		err := json.Unmarshal(text, &request)
		return fromGitea(&request), err
	}
	var request github.PullRequest
	err := json.Unmarshal(text, &request)
	found := fromGitHub(&request)
	// Other hosts that send GitHub's form may give no ids.
	if head := request.GetHead().GetRepo(); head.GetID() == 0 {
		found.Fork = repository == "" || !strings.EqualFold(head.GetFullName(), repository)
	}
	return found, err
}

// readMergeRequest names its own fields, as a webhook's dates and labels do not fit the API's types.
func readMergeRequest(text []byte) (model.PullRequest, error) {
	var m struct {
		IID             int64           `json:"iid"`
		State           string          `json:"state"`
		SourceBranch    string          `json:"source_branch"`
		TargetBranch    string          `json:"target_branch"`
		SourceProjectID int64           `json:"source_project_id"`
		TargetProjectID int64           `json:"target_project_id"`
		MergeCommitSHA  string          `json:"merge_commit_sha"`
		SquashCommitSHA json.RawMessage `json:"squash_commit_sha"`
		LastCommit      struct {
			ID string `json:"id"`
		} `json:"last_commit"`
	}
	err := json.Unmarshal(text, &m)
	found := fromGitLab(gitlab.BasicMergeRequest{
		IID: m.IID, State: m.State, SHA: m.LastCommit.ID, SourceBranch: m.SourceBranch, TargetBranch: m.TargetBranch,
		SourceProjectID: m.SourceProjectID, TargetProjectID: m.TargetProjectID,
		MergeCommitSHA: m.MergeCommitSHA, SquashCommitSHA: strings.Trim(strings.TrimPrefix(string(m.SquashCommitSHA), "null"), `"`),
	})
	// A version that leaves the field out does not tell a fast-forward to the head from one to a squashed commit.
	if m.MergeCommitSHA == "" && m.SquashCommitSHA == nil {
		found.MergedAs = ""
	}
	return found, err
}
