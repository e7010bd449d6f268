package e2e

import (
	"fmt"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/outbound/githost/githosttest"
	"github.com/loam-iac/loam/test/testtools"
)

const (
	planStatus  = "loam/default/main/plan"
	applyStatus = "loam/default/main/apply"
)

func reviewedModule(size string) string {
	return fmt.Sprintf(`
variable "password" { default = "" }
resource "terraform_data" "disk" {
  triggers_replace = %q
  input            = "@team ${var.password}"
}`, size)
}

// followedRepository is one at real Gitea, with the workspaces pr-network and pr-app and the Stack pr-stack.
type followedRepository struct {
	*githosttest.Repository
	s          *shell
	connection *tfe.OAuthClient
	network    *tfe.Workspace
}

func followRepository(t *testing.T) followedRepository {
	s, host, ctx := sharedShell(t), githosttest.StartGitea(t), t.Context()
	r, api := followedRepository{Repository: host.CreateRepository(t, "infra", githosttest.Private), s: s}, s.api()
	r.Commit(map[string]string{
		"network/main.tf": reviewedModule("1"), "app/main.tf": reviewedModule("1"), "stack/module/main.tf": reviewedModule("1"),
		"stack/main.tfcomponent.hcl": `component "disk" { source = "./module" }`, "stack/main.tfdeploy.hcl": `deployment "dev" {}`,
	})
	r.Push()
	r.RequireStatus("main", planStatus)
	r.connection = testtools.Must(api.OAuthClients.Create(ctx, "default", tfe.OAuthClientCreateOptions{
		ServiceProvider: new(tfe.ServiceProviderType("gitea")), HTTPURL: &host.URL, APIURL: &host.APIURL, OAuthToken: &host.Token,
	}))(t)
	token := r.connection.OAuthTokens[0].ID
	for _, dir := range []string{"app", "network"} {
		r.network = testtools.Must(api.Workspaces.Create(ctx, "default", tfe.WorkspaceCreateOptions{
			Name: new("pr-" + dir), WorkingDirectory: &dir, AutoApply: new(true), QueueAllRuns: new(true),
			VCSRepo: &tfe.VCSRepoOptions{Identifier: &r.Identifier, OAuthTokenID: &token},
		}))(t)
	}
	testtools.Must(api.Stacks.Create(ctx, tfe.StackCreateOptions{
		Name: "pr-stack", WorkingDirectory: new("stack"), SpeculativeEnabled: new(true), TriggerPatterns: []string{"/stack/"},
		Project: testtools.Must(api.Organizations.Read(ctx, "default"))(t).DefaultProject,
		VCSRepo: &tfe.StackVCSRepoOptions{Identifier: r.Identifier, OAuthTokenID: token},
	}))(t)
	s.eventually(func(c *assert.CollectT) {
		assert.Len(c, r.Hooks(), 1)
		assert.NotNil(c, testtools.Must(api.Workspaces.ReadByID(ctx, r.network.ID))(t).CurrentStateVersion)
	})
	return r
}

// awaitStatuses waits until a commit has these statuses and no others.
func (r followedRepository) awaitStatuses(sha string, want map[string]string) {
	r.s.t.Helper()
	r.s.eventually(func(c *assert.CollectT) {
		have := map[string]string{}
		for context, status := range r.Statuses(sha) {
			have[context] = status.State
		}
		assert.Equal(c, want, have)
	})
}

// awaitComment returns a pull request's one comment, once that holds a text.
func (r followedRepository) awaitComment(number int, says string) (comment string) {
	r.s.t.Helper()
	r.s.eventually(func(c *assert.CollectT) {
		comments := r.Comments(number)
		require.Len(c, comments, 1)
		comment = comments[0]
		assert.Contains(c, comment, says)
	})
	return comment
}

// The server polls once a minute, so all that happens in time comes from the webhook that it has made.
func TestPullRequestsOnGitea(t *testing.T) {
	t.Parallel()
	r, ctx := followRepository(t), t.Context()
	api := r.s.api()
	testtools.Must(api.Variables.Create(ctx, r.network.ID, tfe.VariableCreateOptions{
		Key: new("password"), Value: new("hunter2-hunter2"), Category: new(tfe.CategoryTerraform), Sensitive: new(true),
	}))(t)

	r.Branch("bigger", "main")
	broken := r.Commit(map[string]string{"network/main.tf": reviewedModule("2") + "\noutput \"x\" { value = var.nothing }"})
	r.Push()
	number := r.Open("bigger", "main")
	r.awaitStatuses(broken, map[string]string{planStatus: "failure", planStatus + "/pr-network": "failure"})
	r.awaitComment(number, "Reference to undeclared input variable")
	require.Error(t, r.Merge(number, githosttest.Squash))

	// The pull request falls behind a change to another workspace, and is then rewritten.
	r.Git("switch", "main")
	ahead := r.Commit(map[string]string{"app/main.tf": reviewedModule("1") + "\n# A remark"})
	r.Push()
	r.awaitStatuses(ahead, map[string]string{applyStatus: "success", applyStatus + "/pr-app": "success"})
	r.Git("switch", "bigger")
	r.Git("reset", "--hard", "HEAD~")
	mended := r.Commit(map[string]string{"network/main.tf": reviewedModule("2"), "stack/module/main.tf": reviewedModule("2")})
	r.ForcePush()
	r.awaitStatuses(mended, map[string]string{
		planStatus: "success", planStatus + "/pr-network": "success", planStatus + "/pr-stack/dev": "success",
	})
	comment := r.awaitComment(number, "2 changed: 1 to replace, 1 to add")
	for _, part := range []string{
		"replace  terraform_data.disk", `"1" -> "2"`, "component.disk.terraform_data.disk", "commits that this one lacks",
	} {
		require.Contains(t, comment, part)
	}
	require.NotContains(t, comment, "hunter2")

	require.NoError(t, r.Merge(number, githosttest.Squash))
	r.awaitStatuses(r.Tip("main"), map[string]string{
		applyStatus: "pending", applyStatus + "/pr-network": "success", applyStatus + "/pr-stack/dev": "pending",
	})
	r.awaitComment(number, "1 waiting, 1 applied")

	r.Branch("words", r.Tip("main"))
	words := r.Commit(map[string]string{"README.md": "Nothing that runs"})
	r.Push()
	number = r.Open("words", "main")
	r.awaitStatuses(words, map[string]string{planStatus: "success"})
	require.Empty(t, r.Comments(number))
	r.Close(number)

	uploads := len(testtools.Must(api.ConfigurationVersions.List(ctx, r.network.ID, nil))(t).Items)
	r.Branch("foreign", r.Tip("main"))
	foreign := r.Commit(map[string]string{"network/main.tf": reviewedModule("3")})
	number = r.OpenFromFork("foreign", "main")
	r.awaitStatuses(foreign, map[string]string{planStatus: "failure"})
	r.awaitComment(number, "from a fork is not planned")
	require.Len(t, testtools.Must(api.ConfigurationVersions.List(ctx, r.network.ID, nil))(t).Items, uploads)

	require.NoError(t, api.OAuthClients.Delete(ctx, r.connection.ID))
	r.s.eventually(func(c *assert.CollectT) {
		assert.Empty(c, r.Hooks())
		assert.NotEqual(c, "pending", r.Statuses(r.Tip("main"))[applyStatus].State)
	})
}
