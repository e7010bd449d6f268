package store

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/server/model"
)

// Repositories that are followed, and what is reported to their hosts.
var (
	PartedConnections = newTable[model.PartedConnection]("parted_connections", "OAuth client", idTaken)
	Repositories      = newTable[model.FollowedRepository]("repositories", "repository", idTaken)
	Reviews           = newTable[model.Review]("reviews", "review", idTaken)
	ReviewPlans       = newTable[model.ReviewPlan]("review_plans", "review", idTaken)
	ReviewReports     = newTable[model.ReviewReport]("review_reports", "review", idTaken)
)

var plainWord = regexp.MustCompile(`[a-z0-9]+`)

// LikelyFollowers returns the workspaces that follow a repository through a token, and maybe some more, with their watches.
func (tx *Tx) LikelyFollowers(tokenID, name string) ([]*model.Workspace, []*model.Watch, error) {
	words := append(plainWord.FindAllString(strings.ToLower(name), -1), "")
	word := slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
	const likely = "id IN (SELECT id FROM workspaces WHERE id IN (SELECT id FROM watches) AND repository LIKE ? AND lower(repository) LIKE ?)"
	q := where(likely, "%"+tokenID+"%", "%"+word+"%").by("id")
	workspaces, err := Workspaces.all(tx, q)
	if err != nil {
		return nil, nil, err
	}
	watches, err := Watches.all(tx, q)
	return workspaces, watches, err
}

// RepositoryNamed returns nil for a repository that has not been looked at.
func (tx *Tx) RepositoryNamed(tokenID, name string) (*model.FollowedRepository, error) {
	return Repositories.first(tx, where("token_id = ? AND name = ?", tokenID, name))
}

// RepositoriesOf returns a connection's repositories or, without a token, those of all.
func (tx *Tx) RepositoriesOf(tokenID string) ([]*model.FollowedRepository, error) {
	return Repositories.all(tx, everything().andIf(tokenID != "", "token_id = ?", tokenID).by("name, id"))
}

// TwinsOf returns the same repository as the organization follows it through other connections.
func (tx *Tx) TwinsOf(r *model.FollowedRepository, apiRoot string) ([]*model.FollowedRepository, error) {
	return Repositories.all(tx, where("organization = ? AND name = ? AND id <> ?", r.Organization, r.Name, r.ID).
		and("token_id IN (SELECT token_id FROM connections WHERE rtrim(api_root, '/') = ?)", strings.TrimRight(apiRoot, "/")))
}

// ReviewsOfCommit returns a repository's reviews that are not closed, and have the same commit, target and purpose as another.
func (tx *Tx) ReviewsOfCommit(repositoryID string, like *model.Review) ([]*model.Review, error) {
	return Reviews.all(tx, where(`repository_id = ? AND sha = ? AND "into" = ? AND NOT closed`, repositoryID, like.SHA, like.Into).
		and("(number = 0) = ? AND id <> ?", like.Number == 0, like.ID).by("number"))
}

// ForgetPartedConnections removes those that have no repository left or were deleted before a time, with their repositories.
func (tx *Tx) ForgetPartedConnections(before time.Time) error {
	const unneeded = "DELETE FROM parted_connections WHERE parted_at < ? OR id NOT IN (SELECT token_id FROM repositories)"
	if err := tx.execOn(PartedConnections.name, "", unneeded, before); err != nil {
		return err
	}
	return tx.execOn(Repositories.name, "",
		"DELETE FROM repositories WHERE token_id NOT IN (SELECT token_id FROM connections UNION SELECT id FROM parted_connections)")
}

// OpenReviews returns a repository's open pull requests.
func (tx *Tx) OpenReviews(repositoryID string) ([]*model.Review, error) {
	return Reviews.all(tx, where("repository_id = ? AND number > 0 AND NOT closed", repositoryID).by("number"))
}

// ReviewOf returns nil for a pull request that is not known.
func (tx *Tx) ReviewOf(repositoryID string, number int) (*model.Review, error) {
	return Reviews.first(tx, where("repository_id = ? AND number = ?", repositoryID, number))
}

// CommitReviews returns the reviews of a branch's last commits, newest first.
func (tx *Tx) CommitReviews(repositoryID, branch string, most int) ([]*model.Review, error) {
	return Reviews.all(tx, where(`repository_id = ? AND number = 0 AND "into" = ?`, repositoryID, branch).by("created_at DESC").upTo(most))
}

// CloseCommitReviews is for a repository whose commits are no longer followed.
func (tx *Tx) CloseCommitReviews(repositoryID string) error {
	return tx.execOn(Reviews.name, "",
		"UPDATE reviews SET closed = TRUE, version = version + 1 WHERE repository_id = ? AND number = 0 AND NOT closed", repositoryID)
}

// ForgetReviews removes those of commits and closed pull requests that have not changed since a time.
func (tx *Tx) ForgetReviews(before time.Time) error {
	return tx.execOn(Reviews.name, "", "DELETE FROM reviews WHERE (closed OR number = 0) AND updated_at < ?", before)
}

// PlansOf returns a review's plans, of any round.
func (tx *Tx) PlansOf(reviewID string) ([]*model.ReviewPlan, error) {
	return ReviewPlans.all(tx, where("review_id = ?", reviewID).by("workspace_id"))
}

// PlanIn returns a review's plan in a workspace, or nil.
func (tx *Tx) PlanIn(reviewID, workspaceID string) (*model.ReviewPlan, error) {
	return ReviewPlans.first(tx, where("review_id = ? AND workspace_id = ?", reviewID, workspaceID))
}

// TouchPlans counts a change of a workspace's plans that are not settled: that of one configuration or, without that, all.
// It returns the reviews that show them.
func (tx *Tx) TouchPlans(workspaceID, configurationID string) ([]string, error) {
	q := where("workspace_id = ? AND NOT settled", workspaceID).andIf(configurationID != "", "configuration_id = ?", configurationID)
	owners := "(SELECT review_id FROM review_plans" + q.filter() + ")"
	reviews, err := column[string](tx,
		"SELECT id FROM reviews WHERE id IN "+owners+" UNION SELECT id FROM reviews WHERE applied_id IN "+owners,
		slices.Concat(q.args, q.args)...)
	if err != nil || len(reviews) == 0 {
		return nil, err
	}
	return reviews, tx.execOn(Workspaces.name, workspaceID, "UPDATE review_plans SET changes = changes + 1"+q.filter(), q.args...)
}

// reviewVersion changes with all that goes into the report of the review r.
const reviewVersion = `CAST(r.version AS TEXT) || '/' ||
  CAST(coalesce((SELECT version FROM reviews WHERE id = r.applied_id), 0) AS TEXT) || '/' ||
  (SELECT CAST(count(*) AS TEXT) || '/' || CAST(coalesce(sum(changes), 0) AS TEXT)
   FROM review_plans WHERE review_id IN (r.id, r.applied_id))`

// ReviewVersion is empty for a review that is gone.
func (tx *Tx) ReviewVersion(id string) (string, error) {
	versions, err := column[string](tx, "SELECT "+reviewVersion+" FROM reviews r WHERE id = ?", id)
	return strings.Join(versions, ""), err
}

// UnreportedReviews returns those of a repository that have changed since their last report.
func (tx *Tx) UnreportedReviews(repositoryID string) ([]string, error) {
	return column[string](tx, "SELECT id FROM reviews r WHERE repository_id = ? AND "+
		"coalesce((SELECT version FROM review_reports WHERE id = r.id), '') <> "+reviewVersion, repositoryID)
}

// RepeatReports makes some reports on a repository's open pull requests due again: those that the host refused before a time,
// and those with a pending status, which may wait for another review.
func (tx *Tx) RepeatReports(repositoryID string, refusedBefore time.Time) error {
	return tx.execOn(ReviewReports.name, "", `UPDATE review_reports SET version = ''
WHERE ((problem <> '' AND not_before < ?) OR (problem = '' AND statuses LIKE '%"pending":true%'))
AND id IN (SELECT id FROM reviews WHERE repository_id = ? AND number > 0 AND NOT closed)`, refusedBefore, repositoryID)
}

// RetryAtHost makes all due at once that has failed with a connection's credential.
func (tx *Tx) RetryAtHost(tokenID string) error {
	if err := tx.exec("UPDATE repositories SET webhook_tried_at = ? WHERE token_id = ?", time.Time{}, tokenID); err != nil {
		return err
	}
	return tx.exec("UPDATE review_reports SET version = '', not_before = ? WHERE problem <> '' AND id IN "+
		"(SELECT id FROM reviews WHERE repository_id IN (SELECT id FROM repositories WHERE token_id = ?))", time.Time{}, tokenID)
}

// ReportProblem returns why the latest report on one of a repository's reviews has failed, if it has.
func (tx *Tx) ReportProblem(repositoryID string) (string, error) {
	problems, err := column[string](tx, "SELECT problem FROM review_reports WHERE id IN (SELECT id FROM reviews WHERE repository_id = ?) "+
		"ORDER BY not_before DESC LIMIT 1", repositoryID)
	return strings.Join(problems, ""), err
}
