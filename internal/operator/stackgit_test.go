package operator_test

import (
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/stack"
	"github.com/loam-iac/loam/internal/server/outbound/githost/githosttest"
	"github.com/loam-iac/loam/test/testtools"
)

func TestAStackFromARepository(t *testing.T) {
	e, ctx, host := withAgent(t), t.Context(), githosttest.StartGitHub(t)
	publish := func(name, text string) string {
		files := map[string]string{}
		for file, content := range echoStack(deployment("dev", text)) {
			files["infra/"+file] = content
		}
		repository := host.CreateRepository(t, name, githosttest.Private)
		repository.Commit(files)
		repository.Push()
		return repository.Identifier
	}
	one, two := publish("one", "first"), publish("two", "second")
	token := testtools.Must(e.TFE.OAuthClients.Create(ctx, ot.Org, tfe.OAuthClientCreateOptions{
		APIURL: &host.APIURL, HTTPURL: &host.URL, OAuthToken: &host.Token, ServiceProvider: new(tfe.ServiceProviderType(host.Provider)),
	}))(t).OAuthTokens[0].ID

	s := newStack(e, "s", `
name: s
applyMethod: auto
deletionPolicy: destroy
workingDirectory: infra
versionControl: {oAuthTokenID: %s, repository: %s, branch: typo, triggerPatterns: ["/infra/**"], speculativePlans: true}`, token, one)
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
	s.Patch("spec: {versionControl: {repository: %s}}", two)
	s.Ready()
	require.Equal(t, "second", configMap(e, "s-stack-outputs").Get().Data["dev.text"])
	require.Equal(t, 3, configurations(e, status.ID))

	s.Delete()
	s.Gone()
	require.False(t, stackExists(e, status.ID))
}
