// Package githost speaks the APIs of GitHub, GitLab and Gitea. Git itself is outbound's.
package githost

import (
	"context"
	"errors"
	"time"

	"github.com/loam-iac/loam/internal/server/model"
)

// Host is one repository in its host's API. Its errors hold no credential.
type Host interface {
	// GitToken returns the password with which git reads the repository.
	GitToken(ctx context.Context) (string, error)
	// IsPublic reports whether people outside the repository's own can read its pull requests.
	IsPublic(ctx context.Context) (bool, error)

	// OpenPullRequests returns them all, or an error. While there are few and none has changed, that is one conditional request.
	OpenPullRequests(ctx context.Context) ([]model.PullRequest, error)
	PullRequest(ctx context.Context, number int) (model.PullRequest, error)

	// SetStatus may be repeated, and any state may follow any other.
	SetStatus(ctx context.Context, status Status) error
	// FindComment returns the oldest of the credential's own comments on a pull request that begins with the marker, or 0.
	FindComment(ctx context.Context, number int, marker string) (id int64, err error)
	// PutComment edits a comment or, if the id is 0, creates one.
	PutComment(ctx context.Context, number int, id int64, body string) (int64, error)

	Webhooks(ctx context.Context) ([]Hook, error)
	// PutWebhook edits a webhook or, if its ID is 0, creates one. It is for pushes, tags and pull requests. An edit may change the ID.
	PutWebhook(ctx context.Context, hook Hook, secret string) error
	DeleteWebhook(ctx context.Context, id int64) error
}

// LongestComment is in bytes, and fits every host.
const LongestComment = 60_000

// Status is a commit status. A context or a description that is too long for the host is cut, and contexts stay apart.
type Status struct {
	SHA, Branch string
	Context     string
	State       State
	Description string
	URL         string
}

// State is that of a commit status.
type State string

// The states. A host that cannot show Canceled shows an error.
const (
	Pending  State = "pending"
	Success  State = "success"
	Failure  State = "failure"
	Canceled State = "canceled"
)

// Hook is a repository's webhook.
type Hook struct {
	ID  int64
	URL string
}

var (
	// ErrNotFound is in the error for an answer of 404.
	ErrNotFound = errors.New("the host has no such thing, or the credential may not see it")
	// ErrRefused is in the error for a request that the host has understood and will refuse again, such as one that needs a permission.
	ErrRefused = errors.New("the host refuses")
)

// RateLimited is the error for a request that the host has turned away, or would.
type RateLimited struct{ Until time.Time }

func (e *RateLimited) Error() string {
	return "the host's rate limit is used up until " + e.Until.UTC().Format(time.RFC3339)
}
