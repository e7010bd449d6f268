package operator_test

import (
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/stack"
	"github.com/loam-iac/loam/test/testtools"
)

func TestAStackFromARepository(t *testing.T) {
	e, ctx, root := withAgent(t), t.Context(), t.TempDir()
	for name, text := range map[string]string{"one": "first", "two": "second"} {
		repository := filepath.Join(root, "acme", name+".git")
		require.NoError(t, os.MkdirAll(filepath.Join(repository, "infra", "echo"), 0o755))
		for file, content := range echoStack(deployment("dev", text)) {
			require.NoError(t, os.WriteFile(filepath.Join(repository, "infra", file), []byte(content), 0o644))
		}
		runnertest.Commit(t, repository)
	}
	host := httptest.NewServer(&cgi.Handler{
		Path: testtools.Must(exec.LookPath("git"))(t), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"},
	})
	defer host.Close()
	token := testtools.Must(e.TFE.OAuthClients.Create(ctx, ot.Org, tfe.OAuthClientCreateOptions{
		APIURL: &host.URL, HTTPURL: &host.URL, OAuthToken: new("token"), ServiceProvider: new(tfe.ServiceProviderGithubEE),
	}))(t).OAuthTokens[0].ID

	s := newStack(e, "s", `
name: s
applyMethod: auto
deletionPolicy: destroy
workingDirectory: infra
versionControl: {oAuthTokenID: %s, repository: acme/one, branch: typo, triggerPatterns: ["/infra/**"], speculativePlans: true}`, token)
	require.Contains(t, s.Message(stack.ReasonRepositoryFailed), `"typo"`)
	s.Patch("spec: {versionControl: {branch: null}}")
	status := s.Ready().Status
	require.Len(t, status.Configuration.Commit, 40)
	require.Equal(t, "first", configMap(e, "s-stack-outputs").Get().Data["dev.text"])
	require.Equal(t, []string{"/infra/**"}, testtools.Must(e.TFE.Stacks.Read(ctx, status.ID))(t).TriggerPatterns)
	require.True(t, testtools.Must(e.TFE.Stacks.Read(ctx, status.ID))(t).SpeculativeEnabled)
	e.Proxy.Reset()
	s.Resync()
	require.Empty(t, e.Proxy.Writes())

	s.Patch("spec: {restartedAt: now}")
	require.NotEqual(t, status.Deployments[0].RunID, s.Ready().Status.Deployments[0].RunID)
	s.Patch("spec: {versionControl: {repository: acme/two}}")
	s.Ready()
	require.Equal(t, "second", configMap(e, "s-stack-outputs").Get().Data["dev.text"])
	require.Equal(t, 3, configurations(e, status.ID))

	s.Delete()
	s.Gone()
	require.False(t, stackExists(e, status.ID))
}
