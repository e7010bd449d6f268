package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/test/testtools"
)

func TestCLIsWaitForTheRunTasksOfEachStage(t *testing.T) {
	t.Parallel()
	dir, address := t.TempDir(), operatortest.FreeAddress(t)
	s := bareShell(t).with("LOAM_ADMIN_TOKEN=administrator", "TFE_TOKEN=administrator", "TFE_ADDRESS=https://"+address,
		"SSL_CERT_FILE="+filepath.Join(dir, "ca.pem"), "TF_CLI_CONFIG_FILE="+filepath.Join(dir, "tofurc"), "TF_CLI_ARGS=-no-color")
	require.NoError(t, os.WriteFile(s.getenv("TF_CLI_CONFIG_FILE"),
		fmt.Appendf(nil, `credentials %q { token = "administrator" }`, address), 0o600))
	startServer(s, dir, address, "--agents", "1", "--allow-outbound", "127.0.0.0/8")
	api, ctx := s.api(), t.Context()
	judge := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var asked tfe.RunTaskRequest
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&asked))
		assert.NoError(t, api.RunTasksIntegration.Callback(ctx, asked.TaskResultCallbackURL, asked.AccessToken,
			tfe.TaskResultCallbackRequestOptions{Status: tfe.TaskPassed, Message: "Fine at " + asked.Stage}))
	}))
	t.Cleanup(judge.Close)
	_, err := api.Organizations.Create(ctx, tfe.OrganizationCreateOptions{Name: new("default"), Email: new("ops@example.com")})
	require.NoError(t, err)
	task, err := api.RunTasks.Create(ctx, "default", tfe.RunTaskCreateOptions{Name: "judge", URL: judge.URL, Category: "task"})
	require.NoError(t, err)

	for _, engine := range []string{"tofu", "terraform"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			c := terminal{&shell{t: t, env: s.env}, testtools.Program(t, engine), t.TempDir()}
			c.use("cloud", fmt.Sprintf("name = %q", engine))
			c.write("main.tf", quickModule)
			c.do("init")
			_, err := api.WorkspaceRunTasks.Create(ctx, c.workspace(engine).ID, tfe.WorkspaceRunTaskCreateOptions{
				RunTask: task, EnforcementLevel: tfe.Mandatory, Stages: &[]tfe.Stage{tfe.PrePlan, tfe.PostPlan, tfe.PreApply},
			})
			require.NoError(t, err)
			out, err := c.answer("yes\n", "apply")
			require.NoError(t, err, out)
			require.Regexp(t, `(?s)Fine at pre_plan.*Fine at post_plan.*Fine at pre_apply.*Apply complete!`, out)

			other := terminal{c.shell, c.engine, t.TempDir()}
			other.use(`backend "remote"`, fmt.Sprintf("name = %q", engine))
			other.write("main.tf", twoThings)
			other.do("init")
			require.Contains(t, other.do("apply", "-auto-approve"), "Apply complete! Resources: 2 added")
		})
	}
}
