package githost_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/outbound/githost"
	"github.com/loam-iac/loam/internal/server/outbound/githost/githosttest"
	"github.com/loam-iac/loam/test/testtools"
)

// contract is one repository, as its users and as loam see it.
type contract struct {
	site       *githosttest.Host
	repository *githosttest.Repository
	connection model.ConnectionSettings
	keys       model.ConnectionKeySettings
	host       githost.Host
	// heads has the commit of each branch, which all leave main at the same one.
	heads map[string]string

	mutex    sync.Mutex
	webhooks []githost.Webhook
}

func newContract(t *testing.T, site *githosttest.Host, name string, asApp bool) *contract {
	c := &contract{site: site, connection: site.Connection(), heads: map[string]string{}}
	c.connection.APIRoot += "/"
	if asApp {
		c.connection.Token, c.connection.AppID, c.keys.AppKey = "", githosttest.AppID, githosttest.AppKey()
	}
	c.repository = site.CreateRepository(t, name, githosttest.Private)
	c.repository.Commit(map[string]string{"main.tf": ""})
	for _, branch := range []string{"first", "merge", "squash", "rebase"} {
		c.repository.Branch(branch, "main")
		c.heads[branch] = c.repository.Commit(map[string]string{branch + ".tf": ""})
	}
	c.repository.Git("push", "--all", "origin")
	c.host = c.open(t, c.repository.Identifier+".git")
	return c
}

func (c *contract) open(t *testing.T, identifier string) githost.Host {
	return testtools.Must(githost.NewPool(&http.Client{}).Open(c.connection, c.keys, identifier))(t)
}

func TestEveryHostKeepsTheContract(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]struct {
		start      func(testing.TB) *githosttest.Host
		repository string
	}{
		"Gitea":      {githosttest.StartGitea, "net.work"},
		"GitHub":     {githosttest.StartGitHub, "net.work"},
		"GitHub App": {githosttest.StartGitHub, "net #work"},
		"GitLab":     {githosttest.StartGitLab, "platform/eu/net.work"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newContract(t, kind.start(t), kind.repository, name == "GitHub App")
			receiver := httptest.NewTLSServer(http.HandlerFunc(c.receive))
			defer receiver.Close()
			// Each step builds on those before it.
			c.access(t)
			c.addWebhook(t, receiver.URL)
			c.pullRequests(t)
			c.comments(t)
			c.statuses(t)
			c.merges(t)
			c.removeWebhook(t)
			c.faults(t)
		})
	}
}

func (c *contract) access(t *testing.T) {
	require.False(t, testtools.Must(c.host.IsPublic(t.Context()))(t))
	for _, visibility := range []githosttest.Visibility{githosttest.Public, githosttest.Internal} {
		other := c.site.CreateRepository(t, string(visibility)+"-one", visibility)
		require.True(t, testtools.Must(c.open(t, other.Identifier).IsPublic(t.Context()))(t), visibility)
	}
	_, err := c.open(t, "team/missing").IsPublic(t.Context())
	require.ErrorIs(t, err, githost.ErrNotFound)

	address := testtools.Must(url.Parse(c.site.URL))(t)
	address.Path = "/" + c.repository.Identifier + ".git"
	address.User = url.UserPassword("oauth2", testtools.Must(c.host.GitToken(t.Context()))(t))
	c.site.TakeCounts()
	c.repository.Git("clone", "--bare", address.String(), t.TempDir())
	require.Equal(t, 1, c.site.TakeCounts().Fetches)
}

func (c *contract) receive(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.webhooks = append(c.webhooks, githost.Webhook{Header: r.Header, Body: body})
}

// announced waits for a signed webhook about the pull request or, for nil, about none.
func (c *contract) announced(t *testing.T, want *model.PullRequest) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		var got []*model.PullRequest
		for _, webhook := range c.webhooks {
			identifier, request, err := webhook.Read()
			require.NoError(t, err)
			require.Equal(t, c.repository.Identifier, identifier)
			require.True(t, webhook.SignedWith("new secret"))
			require.False(t, webhook.SignedWith("old secret"))
			got = append(got, request)
		}
		require.Contains(t, got, want)
	}, time.Minute, 10*time.Millisecond)
}

func (c *contract) addWebhook(t *testing.T, address string) {
	require.NoError(t, c.host.PutWebhook(t.Context(), githost.Hook{URL: address + "/old"}, "old secret"))
	hooks := testtools.Must(c.host.Webhooks(t.Context()))(t)
	require.Len(t, hooks, 1)
	require.NoError(t, c.host.PutWebhook(t.Context(), githost.Hook{ID: hooks[0].ID, URL: address}, "new secret"))
	require.Equal(t, []string{address}, c.repository.Hooks())
	require.Equal(t, address, testtools.Must(c.host.Webhooks(t.Context()))(t)[0].URL)
}

func (c *contract) removeWebhook(t *testing.T) {
	id := testtools.Must(c.host.Webhooks(t.Context()))(t)[0].ID
	require.NoError(t, c.host.DeleteWebhook(t.Context(), id))
	require.Empty(t, c.repository.Hooks())
	require.ErrorIs(t, c.host.DeleteWebhook(t.Context(), id), githost.ErrNotFound)
}

func (c *contract) pullRequests(t *testing.T) {
	own := model.PullRequest{Number: c.repository.Open("first", "main"), SHA: c.heads["first"], Branch: "first", Into: "main"}
	fork := own
	fork.Number, fork.Fork = c.repository.OpenFromFork("first", "main"), true
	c.announced(t, &own)
	c.announced(t, &fork)
	require.Equal(t, []model.PullRequest{own, fork}, testtools.Must(c.host.OpenPullRequests(t.Context()))(t))

	c.site.TakeCounts()
	require.Equal(t, []model.PullRequest{own, fork}, testtools.Must(c.host.OpenPullRequests(t.Context()))(t))
	want := githosttest.Counts{API: 1, NotModified: 1}
	if c.site.Provider == model.Gitea {
		want.NotModified = 0 // Its API sends no ETags.
	}
	require.Equal(t, want, c.site.TakeCounts())

	c.repository.Close(fork.Number)
	fork.Closed = true
	c.announced(t, &fork)
	require.Equal(t, fork, testtools.Must(c.host.PullRequest(t.Context(), fork.Number))(t))

	c.repository.Branch("first", "main")
	own.SHA = c.repository.Commit(map[string]string{"first.tf": "# Rewritten"})
	c.heads["first"] = own.SHA
	c.repository.ForcePush()
	c.announced(t, nil)
	c.announced(t, &own)
	require.Equal(t, []model.PullRequest{own}, testtools.Must(c.host.OpenPullRequests(t.Context()))(t))

	_, err := c.host.PullRequest(t.Context(), 99)
	require.ErrorIs(t, err, githost.ErrNotFound)
	if c.site.Provider == model.Gitea {
		c.agit(t)
	}
}

// agit opens a pull request by a push that needs no right to write, under the name of a real branch.
func (c *contract) agit(t *testing.T) {
	c.repository.Git("push", "origin", "squash:refs/for/main/squash")
	open := testtools.Must(c.host.OpenPullRequests(t.Context()))(t)
	require.Len(t, open, 2)
	require.True(t, open[1].Fork)
	require.True(t, testtools.Must(c.host.PullRequest(t.Context(), open[1].Number))(t).Fork)
	c.announced(t, &open[1])
	c.repository.Close(open[1].Number)
}

func (c *contract) comments(t *testing.T) {
	const marker = "<!-- loam -->"
	c.repository.Comment(1, marker+" by somebody else")
	testtools.Must(c.host.PutComment(t.Context(), 1, 0, "quotes "+marker))(t)
	require.Zero(t, testtools.Must(c.host.FindComment(t.Context(), 1, marker))(t))

	id := testtools.Must(c.host.PutComment(t.Context(), 1, 0, marker+" first"))(t)
	testtools.Must(c.host.PutComment(t.Context(), 1, 0, marker+" second"))(t)
	require.Equal(t, id, testtools.Must(c.host.FindComment(t.Context(), 1, marker))(t))

	longest := marker + strings.Repeat("x", githost.LongestComment-len(marker))
	require.Equal(t, id, testtools.Must(c.host.PutComment(t.Context(), 1, id, longest))(t))
	require.Equal(t, []string{marker + " by somebody else", "quotes " + marker, longest, marker + " second"}, c.repository.Comments(1))
	_, err := c.host.PutComment(t.Context(), 1, id+1000, "deleted")
	require.ErrorIs(t, err, githost.ErrNotFound)
}

func (c *contract) statuses(t *testing.T) {
	shown := map[githost.State]string{
		githost.Pending: "pending", githost.Success: "success", githost.Failure: "failure", githost.Canceled: "error",
	}
	if c.connection.GitLab() {
		shown[githost.Failure], shown[githost.Canceled] = "failed", "canceled"
	}
	status := githost.Status{SHA: c.heads["first"], Branch: "first", Context: "loam", Description: "1 to add", URL: "https://example.com/run"}
	for _, status.State = range []githost.State{"pending", "pending", "success", "success", "pending", "canceled", "failure"} {
		require.NoError(t, c.host.SetStatus(t.Context(), status))
		want := githosttest.Status{State: shown[status.State], Description: status.Description, URL: status.URL}
		require.Equal(t, map[string]githosttest.Status{"loam": want}, c.repository.Statuses(status.SHA))
	}

	long := githost.Status{SHA: c.heads["merge"], State: githost.Success, Description: strings.Repeat("é🌱", 200)}
	long.URL = "https://example.com/" + strings.Repeat("x", 300)
	for _, long.Context = range []string{strings.Repeat("é", 300) + "a", strings.Repeat("é", 300) + "b", "🌱", "🌳"} {
		require.NoError(t, c.host.SetStatus(t.Context(), long))
	}
	require.Len(t, c.repository.Statuses(long.SHA), 4)
}

func (c *contract) merges(t *testing.T) {
	merged := func(number int, style githosttest.MergeStyle) model.PullRequest {
		require.NoError(t, c.repository.Merge(number, style))
		request := testtools.Must(c.host.PullRequest(t.Context(), number))(t)
		require.Equal(t, c.repository.Tip(request.Into), request.MergedAs, style)
		require.True(t, request.Closed && !request.Fork)
		return request
	}
	require.Equal(t, c.heads["first"], merged(1, githosttest.FastForward).MergedAs)
	for _, style := range []githosttest.MergeStyle{githosttest.Squash, githosttest.Rebase} {
		merged(c.repository.Open(string(style), "main"), style)
	}

	c.repository.RequireStatus("main", "loam")
	number := c.repository.Open("merge", "main")
	require.ErrorContains(t, c.repository.Merge(number, githosttest.MergeCommit), "status")
	require.NoError(t, c.host.SetStatus(t.Context(), githost.Status{SHA: c.heads["merge"], Context: "loam", State: githost.Success}))
	c.announced(t, new(merged(number, githosttest.MergeCommit)))
}

func (c *contract) faults(t *testing.T) {
	c.site.TakeCounts()
	c.site.Fail(http.StatusBadGateway)
	_, err := c.host.OpenPullRequests(t.Context())
	require.ErrorContains(t, err, "answered 502")
	require.NotErrorIs(t, err, githost.ErrRefused)
	c.site.Fail(http.StatusForbidden)
	_, err = c.host.PutComment(t.Context(), 1, 0, "refused")
	require.ErrorIs(t, err, githost.ErrRefused)
	require.Equal(t, 2, c.site.TakeCounts().API, "no library retries")
	c.site.Fail(0)

	until := time.Now().Add(10 * time.Minute)
	c.site.RateLimit(until)
	for range 2 {
		var limited *githost.RateLimited
		_, err = c.host.OpenPullRequests(t.Context())
		require.ErrorAs(t, err, &limited)
		require.WithinDuration(t, until, limited.Until, 30*time.Second)
	}
	require.Equal(t, 1, c.site.TakeCounts().API)
}

func TestGitLabStatusJoinsTheMergeRequestsPipelineAndIsLeftPendingInNone(t *testing.T) {
	c := newContract(t, githosttest.StartGitLab(t), "network", false)
	status := githost.Status{SHA: c.heads["first"], Branch: "first", Context: "loam", State: githost.Pending}
	require.NoError(t, c.host.SetStatus(t.Context(), status))
	c.repository.StartPipeline(status.SHA, "refs/merge-requests/1/head")
	c.repository.StartPipeline(status.SHA, "other")
	status.State = githost.Success
	require.NoError(t, c.host.SetStatus(t.Context(), status))
	require.Equal(t, []string{"first success", "refs/merge-requests/1/head success", "other "}, c.repository.Pipelines(status.SHA, "loam"))
}

func TestCommentIsFoundOnAPageThatWasAddedBehindAnUnchangedOne(t *testing.T) {
	for _, start := range []func(testing.TB) *githosttest.Host{githosttest.StartGitHub, githosttest.StartGitLab} {
		c := newContract(t, start(t), "network", false)
		number := c.repository.Open("first", "main")
		for i := range 100 {
			c.repository.Comment(number, strconv.Itoa(i))
		}
		require.Zero(t, testtools.Must(c.host.FindComment(t.Context(), number, "marker"))(t))
		id := testtools.Must(c.host.PutComment(t.Context(), number, 0, "marker"))(t)
		require.Equal(t, id, testtools.Must(c.host.FindComment(t.Context(), number, "marker"))(t))
		require.Equal(t, 100, slices.Index(c.repository.Comments(number), "marker"))
	}
}
