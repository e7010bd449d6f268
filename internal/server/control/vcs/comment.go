package vcs

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/protocol/review"
	"github.com/loam-iac/loam/internal/server/outbound/githost"
)

// betweenDrafts is the least time between two edits of a comment whose plans are still under way.
const betweenDrafts = 10 * time.Second

// shown is what a pull request's comment says: its plans or, once it is merged, what came of that.
func (r *report) shown() (result review.Report, underWay bool) {
	source, title := r.own, "Plan of %s"
	if r.applied != nil && len(r.applied.result.Entries) > 0 {
		source, title = r.applied, "Merged, and run as of %s"
	}
	result = source.result
	result.Title = fmt.Sprintf("loam, %s: "+title, r.repository.Organization, fmt.Sprintf("`%.7s`", source.SHA))
	switch {
	case source.Number == 0:
	case source.Closed:
		result.Note = "It is closed, or aimed at a branch that nothing follows. These were its last plans."
	case source.Fork && len(result.Entries) > 0:
		result.Note = "A pull request from a fork is not planned, since a plan runs its code with the workspace's credentials. " +
			"Read it, and push it to a branch of this repository."
	case source.PlannedFor == "":
		result.Note = "More may be affected."
	case source.Behind && len(result.Entries) > 0:
		result.Note = "The target branch had commits that this one lacks, so a plan may show their changes undone. " +
			"Update the branch to see its own."
	}
	return result, source.PlannedFor == "" || result.Count(review.Pending) > 0
}

func (r *report) comment(ctx context.Context) error {
	sent := r.sent
	result, underWay := r.shown()
	first := sent.CommentedAt.IsZero()
	// A new commit, and the full count of what it affects, do not wait.
	stage := digest([]string{result.Title, result.Note})
	wanted := stage + " " + digest(result.Markdown(githost.LongestComment))
	tooSoon := underWay && strings.HasPrefix(sent.CommentDigest, stage) && r.Now().Sub(sent.CommentedAt) < betweenDrafts
	if r.own.Number == 0 || sent.CommentDigest == wanted || tooSoon || (len(result.Entries) == 0 && (first || underWay)) {
		return nil
	}
	if !r.host.PublicPlans {
		public, err := r.api.IsPublic(ctx)
		if err != nil {
			return err
		}
		if public {
			result = result.WithoutDetails()
			result.Note = strings.TrimSpace(result.Note + " The details are left out, since this repository is not private.")
		}
	}
	marker := "<!-- " + r.own.ID + " -->\n"
	if err := r.putComment(ctx, marker, marker+result.Markdown(githost.LongestComment-len(marker))); err != nil {
		return fmt.Errorf("pull request %d: %w", r.own.Number, err)
	}
	sent.CommentDigest, sent.CommentedAt = wanted, r.Now()
	return nil
}

// putComment makes one comment at most, even if an answer is lost, and another only if somebody has deleted that.
func (r *report) putComment(ctx context.Context, marker, body string) (err error) {
	sent := r.sent
	sent.CommentDigest = ""
	switch {
	case sent.CommentedAt.IsZero():
		sent.CommentedAt = r.Now()
		err = r.save(ctx)
	case sent.CommentID == 0:
		sent.CommentID, err = r.api.FindComment(ctx, r.own.Number, marker)
	}
	if err != nil {
		return err
	}
	id, err := r.api.PutComment(ctx, r.own.Number, sent.CommentID, body)
	if sent.CommentID != 0 && errors.Is(err, githost.ErrNotFound) {
		sent.CommentID = 0
		return r.putComment(ctx, marker, body)
	}
	if err == nil {
		sent.CommentID = id
	}
	return err
}
