package model

import (
	"slices"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/protocol/review"
)

// FollowedRepository is a repository that workspaces, Stacks or modules follow through one connection. Only a look at it writes it.
type FollowedRepository struct {
	ID           string
	Organization string
	TokenID      string
	// Name is as ConnectionSettings.NameOf gives it.
	Name string
	// PlannedBranches are those whose pull requests are planned, one on a line.
	PlannedBranches string
	// Problem is why the last look failed, if it did.
	Problem string
	// Webhook identifies the address and the secret of the webhook that was last put in place.
	Webhook        string
	WebhookProblem string
	WebhookTriedAt time.Time
	CreatedAt      time.Time
}

// SetPlannedBranches takes them in any order, and more than once.
func (r *FollowedRepository) SetPlannedBranches(branches []string) {
	slices.Sort(branches)
	r.PlannedBranches = strings.Join(slices.Compact(branches), "\n")
}

// Plans tells whether pull requests into a branch are planned.
func (r *FollowedRepository) Plans(branch string) bool {
	return slices.Contains(strings.Split(r.PlannedBranches, "\n"), branch)
}

// Review is a pull request or, if its Number is 0, a commit that has come to the branch Into. Only a look at its repository writes it.
type Review struct {
	ID           string
	RepositoryID string
	PullRequest
	// Round counts the times that it has needed new plans.
	Round int64
	// PlannedFor identifies the workspaces that were asked whether this round affects them. It is empty until all have been.
	PlannedFor string
	// Incomplete is true while some files could not be fetched.
	Incomplete bool
	// Behind is true if Into had commits that the pull request lacked.
	Behind bool
	// Deadline, unless zero, is when plans that have not ended are canceled.
	Deadline time.Time
	// AppliedID is the review of the commit by which a merged pull request came to be applied.
	AppliedID string
	// Version counts its changes.
	Version   int64
	CreatedAt time.Time
	UpdatedAt time.Time
}

// ReviewPlan is what a review has brought about in one workspace or Stack.
type ReviewPlan struct {
	ID          string
	ReviewID    string
	WorkspaceID string
	Round       int64
	// ConfigurationID is empty for a fork, and where Problem says why.
	ConfigurationID string
	Problem         string
	// Changes counts the changes of its runs. Entries sums them up as they were at the count Summed.
	Changes, Summed int64
	// Settled is true once no later run can change the result.
	Settled bool
	Entries []review.Entry `store:"json,sealed"`
}

// ReviewReport is what the host has been told of a review, whose id it has.
type ReviewReport struct {
	ID string
	// Version is that of all that went into the last report that needs no repeating.
	Version  string
	Statuses []SentStatus `store:"json"`
	// CommentID may be 0 although there is a comment, if CommentedAt is set.
	CommentID     int64
	CommentDigest string
	CommentedAt   time.Time

	Problem   string
	Failures  int64
	NotBefore time.Time
}

// SentStatus is a commit status that the host has or, without a Digest, may have.
type SentStatus struct {
	SHA     string `json:"sha"`
	Context string `json:"context"`
	Pending bool   `json:"pending,omitempty"`
	Digest  string `json:"digest,omitempty"`
}
