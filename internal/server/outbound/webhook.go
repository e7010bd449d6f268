package outbound

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"

	"github.com/loam-iac/loam/internal/server/model"
)

// Webhook is a Git host's report of a push, a tag or a pull request, in GitHub's form or GitLab's.
type Webhook struct {
	Header http.Header
	Body   []byte
}

// SignedWith tells whether the host knows the secret. No webhook is signed with the empty one.
func (w Webhook) SignedWith(secret string) bool {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(w.Body)
	signed := hmac.Equal([]byte(w.Header.Get("X-Hub-Signature-256")), []byte("sha256="+hex.EncodeToString(mac.Sum(nil))))
	return secret != "" && (signed || hmac.Equal([]byte(w.Header.Get("X-Gitlab-Token")), []byte(secret)))
}

type webhookBody struct {
	Repository struct {
		FullName string `json:"full_name"`
	} `json:"repository"`
	PullRequest *pullRequest `json:"pull_request"`

	Project struct {
		Path string `json:"path_with_namespace"`
	} `json:"project"`
	Kind         string `json:"object_kind"`
	MergeRequest *struct {
		pullRequest
		LastCommit struct {
			ID string `json:"id"`
		} `json:"last_commit"`
	} `json:"object_attributes"`
}

// Read returns the repository's path, and the open pull request that the webhook is about, if any.
func (w Webhook) Read() (identifier string, open *model.PullRequest, err error) {
	var body webhookBody
	if json.Unmarshal(w.Body, &body) != nil {
		return "", nil, model.Malformed(
			`the webhook's body is not JSON as GitHub or GitLab send it; set its content type to "application/json"`)
	}
	identifier, request := cmp.Or(body.Project.Path, body.Repository.FullName), body.PullRequest
	if body.Kind == "merge_request" && body.MergeRequest != nil {
		request = &body.MergeRequest.pullRequest
		request.SHA = body.MergeRequest.LastCommit.ID
	}
	if request != nil && (request.State == "open" || request.State == "opened") {
		open = request.ownIn(identifier)
	}
	return identifier, open, nil
}
