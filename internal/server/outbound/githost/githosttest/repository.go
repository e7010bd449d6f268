package githosttest

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loam-iac/loam/test/testtools"
)

// Repository is a repository on a host, with its owner's clone.
type Repository struct {
	// Identifier is its path on the host.
	Identifier string
	// Dir is the clone.
	Dir string

	t    testing.TB
	host *Host
	name string
}

// Visibility says who can read a repository.
type Visibility string

// The visibilities. Gitea has Internal only for owners, and makes such a repository public.
const (
	Private  Visibility = "private"
	Internal Visibility = "internal"
	Public   Visibility = "public"
)

// MergeStyle is a way to merge a pull request.
type MergeStyle string

// The styles, by Gitea's names.
const (
	MergeCommit MergeStyle = "merge"
	Squash      MergeStyle = "squash"
	Rebase      MergeStyle = "rebase"
	FastForward MergeStyle = "fast-forward-only"
)

// Status is a commit status. Its state is in the host's own words, such as GitLab's "failed".
type Status struct{ State, Description, URL string }

// CreateRepository makes an empty repository, whose clone is on the branch main. On GitLab the name may begin with subgroups.
func (h *Host) CreateRepository(t testing.TB, name string, visibility Visibility) *Repository {
	t.Helper()
	r := &Repository{Identifier: Owner + "/" + name, Dir: t.TempDir(), t: t, host: h, name: name}
	h.site.create(r, visibility)
	r.Git("init", "--initial-branch=main")
	r.Git("remote", "add", "origin", r.address(Owner, h.Token))
	return r
}

func (r *Repository) address(user, password string) string {
	address := testtools.Must(url.Parse(r.host.usersURL))(r.t)
	address.User, address.Path = url.UserPassword(user, password), "/"+user+"/"+r.name+".git"
	return address.String()
}

// Git runs git in the clone, and returns what it prints.
func (r *Repository) Git(args ...string) string {
	r.t.Helper()
	return testtools.Must(git(r.Dir, args...))(r.t)
}

func git(dir string, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stderr = dir, &complaint
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=" + Owner, "GIT_AUTHOR_EMAIL=team@example.com", "GIT_COMMITTER_NAME=" + Owner, "GIT_COMMITTER_EMAIL=team@example.com",
	}
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, &complaint)
	}
	return strings.TrimSpace(string(out)), nil
}

// Branch starts a branch at another, or at a commit, and switches to it.
func (r *Repository) Branch(name, from string) {
	r.t.Helper()
	r.Git("switch", "--no-track", "--force-create", name, from)
}

// Commit writes files, commits them to the current branch, and returns the commit.
func (r *Repository) Commit(files map[string]string) string {
	r.t.Helper()
	for name, content := range files {
		path := filepath.Join(r.Dir, name)
		r.check(os.MkdirAll(filepath.Dir(path), 0o755))
		r.check(os.WriteFile(path, []byte(content), 0o644))
	}
	r.Git("add", "--all")
	r.Git("commit", "--allow-empty", "--message=Change the configuration")
	return r.Git("rev-parse", "HEAD")
}

// Push pushes the current branch.
func (r *Repository) Push() {
	r.t.Helper()
	r.Git("push", "origin", "HEAD")
}

// ForcePush pushes the current branch over what the host has.
func (r *Repository) ForcePush() {
	r.t.Helper()
	r.Git("push", "--force", "origin", "HEAD")
}

// Open opens a pull request for a branch that has been pushed, and returns its number.
func (r *Repository) Open(branch, into string) int { return r.host.site.open(r, branch, into) }

// OpenFromFork has a second user push a branch of the clone to their fork, and open a pull request for it.
func (r *Repository) OpenFromFork(branch, into string) int {
	return r.host.site.openFromFork(r, branch, into)
}

// Close closes a pull request without merging it.
func (r *Repository) Close(number int) { r.host.site.setClosed(r, number, true) }

// Reopen undoes Close.
func (r *Repository) Reopen(number int) { r.host.site.setClosed(r, number, false) }

// Merge returns the host's refusal, if any. The clone learns of the merge by Tip.
func (r *Repository) Merge(number int, style MergeStyle) error {
	return r.host.site.merge(r, number, style)
}

// Tip fetches a branch, and returns its commit.
func (r *Repository) Tip(branch string) string {
	r.t.Helper()
	r.Git("fetch", "origin", branch)
	return r.Git("rev-parse", "FETCH_HEAD")
}

// Comment has the second user comment on a pull request.
func (r *Repository) Comment(number int, body string) { r.host.site.comment(r, number, body) }

// RequireStatus lets a pull request be merged into the branch only once the status is a success.
func (r *Repository) RequireStatus(branch, context string) {
	r.host.site.requireStatus(r, branch, context)
}

// Statuses returns a commit's latest status for each context.
func (r *Repository) Statuses(sha string) map[string]Status { return r.host.site.statuses(r, sha) }

// Comments returns a pull request's comments, oldest first.
func (r *Repository) Comments(number int) []string { return r.host.site.comments(r, number) }

// Hooks returns the addresses of the webhooks. Only those on loopback are called, whatever their certificate.
func (r *Repository) Hooks() []string { return r.host.site.hooks(r) }

func (r *Repository) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
