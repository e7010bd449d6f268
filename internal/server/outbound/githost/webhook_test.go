package githost

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/model"
)

// TestEveryHostKeepsTheContract reads the webhooks that real Gitea sends.

func TestEachHostsSignatureIsChecked(t *testing.T) {
	const signature = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	const secret, body = "It's a Secret to Everybody", "Hello, World!"
	for name, value := range map[string]string{
		"X-Hub-Signature-256": "sha256=" + signature, "X-Gitea-Signature": signature,
		"X-Forgejo-Signature": signature, "X-Gitlab-Token": secret,
	} {
		webhook := Webhook{Header: http.Header{name: {value}}, Body: []byte(body)}
		require.True(t, webhook.SignedWith(secret), name)
		require.False(t, webhook.SignedWith("another"), name)
		webhook.Body = []byte("Changed")
		require.Equal(t, name == "X-Gitlab-Token", webhook.SignedWith(secret), name)
	}
	require.False(t, Webhook{}.SignedWith(""))
}

func TestWebhookMarksForksAndMerges(t *testing.T) {
	head, merge := strings.Repeat("a", 40), strings.Repeat("b", 40)
	pull := func(state, headFields, baseFields string) string {
		return fmt.Sprintf(`{"repository":{"full_name":"team/net"},"pull_request":{"number":1,"state":%q,"merge_commit_sha":%q,`+
			`"head":{"sha":%q,%s},"base":{"ref":"main",%s}}}`, state, merge, head, headFields, baseFields)
	}
	mergeRequest := func(fields string) string {
		return fmt.Sprintf(`{"object_kind":"merge_request","project":{"path_with_namespace":"team/net"},"object_attributes":{"iid":1,`+
			`"source_branch":"b","target_branch":"main","target_project_id":5,"last_commit":{"id":%q},%s}}`, head, fields)
	}
	const gitHubBase, giteaBase, merged = `"repo":{"id":5}`, `"repo_id":5`, `"state":"merged","source_project_id":5`
	for body, want := range map[string]model.PullRequest{
		pull("open", `"ref":"b","repo":null`, gitHubBase):                            {Fork: true},
		pull("open", `"ref":"b","repo":{"id":6,"full_name":"team/net"}`, gitHubBase): {Fork: true},
		pull("open", `"ref":"b","repo":{"full_name":"fork/net"}`, `"repo":null`):     {Fork: true},
		pull("open", `"ref":"b","repo":{"full_name":"Team/Net"}`, `"repo":null`):     {},
		pull("closed", `"ref":"b","repo":{"id":5}`, gitHubBase):                      {Closed: true},

		pull("open", `"label":"b","ref":"refs/pull/1/head","repo_id":-1`, giteaBase):  {Fork: true},
		pull("open", `"label":"b","ref":"refs/pull/1/head","repo_id":5`, giteaBase):   {Fork: true},
		pull("closed", `"label":"b","ref":"refs/pull/1/head","repo_id":5`, giteaBase): {Closed: true},

		mergeRequest(`"state":"opened","source_project_id":null`): {Fork: true},
		mergeRequest(`"state":"locked","source_project_id":5`):    {},
		mergeRequest(merged): {Closed: true},
		mergeRequest(merged + `,"squash_commit_sha":null`):            {Closed: true, MergedAs: head},
		mergeRequest(merged + `,"squash_commit_sha":"` + merge + `"`): {Closed: true, MergedAs: merge},
	} {
		want.Number, want.SHA, want.Branch, want.Into = 1, head, "b", "main"
		identifier, got, err := Webhook{Body: []byte(body)}.Read()
		require.NoError(t, err, body)
		require.Equal(t, "team/net", identifier)
		require.Equal(t, &want, got, body)
	}
}

func TestWebhookWithoutAValidPullRequestNamesOnlyItsRepository(t *testing.T) {
	for _, request := range []string{`null`, `{"number":1,"state":"open","head":{"sha":"--help"}}`} {
		identifier, got, err := Webhook{Body: []byte(`{"repository":{"full_name":"team/net"},"pull_request":` + request + `}`)}.Read()
		require.NoError(t, err)
		require.Equal(t, "team/net", identifier)
		require.Nil(t, got)
	}
}

func TestWebhookThatIsAFormSaysHowToMendIt(t *testing.T) {
	_, _, err := Webhook{Body: []byte("payload=%7B%7D")}.Read()
	require.ErrorIs(t, err, model.ErrMalformed)
	require.ErrorContains(t, err, `set its content type to "application/json"`)
}
