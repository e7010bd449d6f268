package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/test/testtools"
)

// startVault runs a Vault that trusts the environment's identity tokens for applies of one workspace.
func startVault(s *shell, workspace string) (address string) {
	address = operatortest.FreeAddress(s.t)
	vault := exec.Command(testtools.Program(s.t, "vault"), "server", "-dev", "-dev-listen-address="+address,
		"-dev-root-token-id=root", "-dev-no-store-token")
	require.NoError(s.t, vault.Start())
	s.t.Cleanup(func() { _, _ = vault.Process.Kill(), vault.Wait() })
	address = "http://" + address
	post := func(t require.TestingT, path string, body map[string]any) {
		text, _ := json.Marshal(body)
		request, _ := http.NewRequest(http.MethodPost, address+"/v1/"+path, bytes.NewReader(text))
		request.Header.Set("X-Vault-Token", "root")
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		require.Less(t, response.StatusCode, 300, "%s", answer)
	}
	ca, err := os.ReadFile(s.getenv("SSL_CERT_FILE"))
	require.NoError(s.t, err)
	s.eventually(func(c *assert.CollectT) { post(c, "sys/auth/jwt", map[string]any{"type": "jwt"}) })
	post(s.t, "auth/jwt/config", map[string]any{"oidc_discovery_url": s.getenv("TFE_ADDRESS"), "oidc_discovery_ca_pem": string(ca)})
	post(s.t, "auth/jwt/role/deploy", map[string]any{
		"role_type": "jwt", "user_claim": "terraform_full_workspace", "bound_audiences": "vault.workload.identity", "bound_claims_type": "glob",
		"bound_claims": map[string]string{"sub": "organization:default:project:Default Project:workspace:" + workspace + ":run_phase:*"},
	})
	return address
}

func TestRunsGetWorkloadIdentity(t *testing.T) {
	t.Parallel()
	c, seen := terminal{sharedShell(t), testtools.Program(t, "tofu"), t.TempDir()}, t.TempDir()
	c.use("cloud", `name = "identified"`)
	c.write("main.tf", fmt.Sprintf(`
resource "terraform_data" "look" {
  provisioner "local-exec" {
    command = "cd '%s' && env >env && cp $AWS_WEB_IDENTITY_TOKEN_FILE aws && cp $GOOGLE_APPLICATION_CREDENTIALS google `+
		`&& echo $VAULT_TOKEN $ARM_OIDC_TOKEN"
  }
}`, seen))
	c.do("init")
	set := func(pairs ...string) {
		for _, pair := range pairs {
			key, value, _ := strings.Cut(pair, "=")
			_, err := c.api().Variables.Create(t.Context(), c.workspace("identified").ID, tfe.VariableCreateOptions{
				Key: &key, Value: &value, Category: new(tfe.CategoryEnv),
			})
			require.NoError(t, err)
		}
	}
	set("TFC_AWS_PROVIDER_AUTH=true", "TFC_AWS_APPLY_ROLE_ARN=arn:writer")
	require.Contains(t, c.fail(c.argv("plan")...), "TFC_AWS_PROVIDER_AUTH needs TFC_AWS_RUN_ROLE_ARN or TFC_AWS_PLAN_ROLE_ARN")
	set("TFC_AWS_RUN_ROLE_ARN=arn:reader", "TFC_WORKLOAD_IDENTITY_AUDIENCE=own", "TFC_AZURE_PROVIDER_AUTH=true",
		"TFC_AZURE_RUN_CLIENT_ID=client",
		"TFC_GCP_PROVIDER_AUTH=true", "TFC_GCP_WORKLOAD_PROVIDER_NAME=projects/1/providers/loam",
		"TFC_GCP_RUN_SERVICE_ACCOUNT_EMAIL=run@example.com",
		"TFC_VAULT_PROVIDER_AUTH=true", "TFC_VAULT_RUN_ROLE=deploy", "TFC_VAULT_ADDR="+startVault(c.shell, "identified"))
	log := c.do("apply", "-auto-approve")

	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(seen, name))
		require.NoError(t, err)
		return string(text)
	}
	engine := &shell{t: t, env: strings.Split(read("env"), "\n")}
	require.Equal(t, []string{"arn:writer", "client"}, []string{engine.getenv("AWS_ROLE_ARN"), engine.getenv("ARM_CLIENT_ID")})
	require.Regexp(t, `"audience":"//iam.googleapis.com/projects/1/providers/loam".*run@example.com:generateAccessToken`, read("google"))
	require.Regexp(t, `^hvs\.`, engine.getenv("VAULT_TOKEN"))
	require.NotContains(t, log, engine.getenv("VAULT_TOKEN"))
	require.NotContains(t, log, engine.getenv("ARM_OIDC_TOKEN"))

	response, err := c.http().Get(c.getenv("TFE_ADDRESS") + "/.well-known/jwks")
	require.NoError(t, err)
	defer response.Body.Close()
	var keys jose.JSONWebKeySet
	require.NoError(t, json.NewDecoder(response.Body).Decode(&keys))
	for audience, text := range map[string]string{
		"own": engine.getenv("TFC_WORKLOAD_IDENTITY_TOKEN"), "aws.workload.identity": read("aws"),
		"api://AzureADTokenExchange": engine.getenv("ARM_OIDC_TOKEN"),
	} {
		token, err := jwt.ParseSigned(text, []jose.SignatureAlgorithm{jose.RS256})
		require.NoError(t, err)
		var claims jwt.Claims
		require.NoError(t, token.Claims(keys, &claims))
		require.NoError(t, claims.Validate(jwt.Expected{
			Issuer: c.getenv("TFE_ADDRESS"), AnyAudience: jwt.Audience{audience},
			Subject: "organization:default:project:Default Project:workspace:identified:run_phase:apply",
		}))
	}
}
