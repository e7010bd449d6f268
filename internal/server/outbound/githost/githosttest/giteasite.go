package githosttest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"code.gitea.io/sdk/gitea"

	"github.com/loam-iac/loam/test/testtools"
)

// giteaSite acts as Gitea's two users.
type giteaSite struct{ owner, outsider *gitea.Client }

func (g *giteaSite) create(r *Repository, visibility Visibility) {
	_, _, err := g.owner.CreateRepo(gitea.CreateRepoOption{Name: r.name, Private: visibility == Private, DefaultBranch: "main"})
	r.check(err)
	_, err = g.owner.AddCollaborator(Owner, r.name, outsider, gitea.AddCollaboratorOption{Permission: new(gitea.AccessModeRead)})
	r.check(err)
}

func (g *giteaSite) open(r *Repository, branch, into string) int {
	return openAs(g.owner, r, branch, into)
}

func (g *giteaSite) openFromFork(r *Repository, branch, into string) int {
	if _, _, err := g.outsider.GetRepo(outsider, r.name); err != nil {
		_, _, err = g.outsider.CreateFork(Owner, r.name, gitea.CreateForkOption{})
		r.check(err)
	}
	r.Git("push", "--force", r.address(outsider, giteaPassword), branch)
	return openAs(g.outsider, r, outsider+":"+branch, into)
}

// openAs waits out the 404 that Gitea gives until it has taken in a repository's first push.
func openAs(user *gitea.Client, r *Repository, head, into string) (number int) {
	r.check(settled(func() (bool, error) {
		opened, answer, err := user.CreatePullRequest(Owner, r.name, gitea.CreatePullRequestOption{Head: head, Base: into, Title: head})
		if err != nil {
			return answer != nil && answer.StatusCode == http.StatusNotFound, err
		}
		number = int(opened.Index)
		return false, nil
	}))
	return number
}

func (g *giteaSite) setClosed(r *Repository, number int, closed bool) {
	state := gitea.StateOpen
	if closed {
		state = gitea.StateClosed
	}
	_, _, err := g.owner.EditPullRequest(Owner, r.name, int64(number), gitea.EditPullRequestOption{State: &state})
	r.check(err)
}

// merge does without the library, which drops the reason for a refusal. It waits while Gitea looks for conflicts.
func (g *giteaSite) merge(r *Repository, number int, style MergeStyle) error {
	address := fmt.Sprintf("%s/api/v1/repos/%s/pulls/%d/merge", r.host.usersURL, r.Identifier, number)
	return settled(func() (bool, error) {
		request := testtools.Must(http.NewRequest(http.MethodPost, address, strings.NewReader(`{"Do":"`+string(style)+`"}`)))(r.t)
		request.Header.Set("Content-Type", "application/json")
		request.SetBasicAuth(Owner, giteaPassword)
		answer, err := http.DefaultClient.Do(request)
		r.check(err)
		defer answer.Body.Close()
		if answer.StatusCode == http.StatusOK {
			return false, nil
		}
		reason := string(testtools.Must(io.ReadAll(answer.Body))(r.t))
		return strings.Contains(reason, "try again later"), fmt.Errorf("%s: %s", answer.Status, reason)
	})
}

// settled repeats a step for as long as it comes too early for Gitea's queues.
func settled(step func() (early bool, err error)) error {
	deadline := time.Now().Add(30 * time.Second)
	for {
		if early, err := step(); !early || time.Now().After(deadline) {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (g *giteaSite) comment(r *Repository, number int, body string) {
	_, _, err := g.outsider.CreateIssueComment(Owner, r.name, int64(number), gitea.CreateIssueCommentOption{Body: body})
	r.check(err)
}

func (g *giteaSite) requireStatus(r *Repository, branch, context string) {
	_, _, err := g.owner.CreateBranchProtection(Owner, r.name, gitea.CreateBranchProtectionOption{
		RuleName: branch, EnablePush: true, EnableStatusCheck: true, StatusCheckContexts: []string{context}, BlockAdminMergeOverride: true,
	})
	r.check(err)
}

func (g *giteaSite) statuses(r *Repository, sha string) map[string]Status {
	latest, ids := map[string]Status{}, map[string]int64{}
	for page := (gitea.ListOptions{Page: 1, PageSize: 50}); ; page.Page++ {
		statuses, _, err := g.owner.ListStatuses(Owner, r.name, sha, gitea.ListStatusesOption{ListOptions: page})
		r.check(err)
		for _, status := range statuses {
			if status.ID > ids[status.Context] {
				ids[status.Context] = status.ID
				latest[status.Context] = Status{State: string(status.State), Description: status.Description, URL: status.TargetURL}
			}
		}
		if len(statuses) < page.PageSize {
			return latest
		}
	}
}

func (g *giteaSite) comments(r *Repository, number int) (bodies []string) {
	comments, _, err := g.owner.ListIssueComments(Owner, r.name, int64(number), gitea.ListIssueCommentOptions{})
	r.check(err)
	for _, comment := range comments {
		bodies = append(bodies, comment.Body)
	}
	return bodies
}

func (g *giteaSite) hooks(r *Repository) (addresses []string) {
	hooks, _, err := g.owner.ListRepoHooks(Owner, r.name, gitea.ListHooksOptions{})
	r.check(err)
	for _, hook := range hooks {
		addresses = append(addresses, hook.Config["url"])
	}
	return addresses
}
