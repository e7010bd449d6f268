package githost

import (
	"errors"
	"net/http"

	"github.com/loam-iac/loam/internal/server/model"
)

// Webhook is a Git host's report of a push, a tag or a pull request.
type Webhook struct {
	Header http.Header
	Body   []byte
}

// SignedWith tells whether the host knows the secret. No webhook is signed with the empty one.
func (w Webhook) SignedWith(secret string) bool { return false }

// Read returns the repository's path, and the pull request that the webhook is about, if any.
func (w Webhook) Read() (identifier string, request *model.PullRequest, err error) {
	return "", nil, errors.ErrUnsupported
}
