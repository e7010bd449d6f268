package runner

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/protocol/check"
)

func TestSourcesAreWhatTheEngineFetched(t *testing.T) {
	repository := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(repository, "main.tf"), []byte(`resource "terraform_data" "real" {}`), 0o600))
	runnertest.Commit(t, repository)
	source := "git::file://" + repository
	config := files{
		"main.tf":                         `module "m" { source = "` + source + `" }`,
		".terraform/modules/m/main.tf":    `resource "terraform_data" "planted" {}`,
		".terraform/modules/modules.json": `{"Modules": [{"Key": "m", "Source": "` + source + `", "Dir": ".terraform/modules/m"}]}`,
	}
	bothEngines(t, func(t *testing.T, engine EngineRequest) {
		allowing := func(module string) PlanRequest {
			allowed := check.Settings{Sources: &check.Sources{Modules: []string{module}}}
			return PlanRequest{Engine: engine, Checks: []check.Set{{Settings: allowed}}}
		}
		run := newTestRun(t, testHost(t), Spec{}, config)
		planned, err := os.ReadFile(run.mustPlan(allowing(source)).JSONFile)
		require.NoError(t, err)
		require.Contains(t, string(planned), "terraform_data.real")
		require.NotContains(t, string(planned), "planted")

		_, err = run.elsewhere().Rejudge(t.Context(), allowing("acme/*"))
		blocked, is := errors.AsType[*Blocked](err)
		require.True(t, is, "%v", err)
		require.Equal(t, "module.m", blocked.Report.Results[0].Findings[0].Resource)

		redirected := newTestRun(t, testHost(t), Spec{Env: []Variable{{Key: "TF_CLI_ARGS_init", Value: "-plugin-dir=own"}}}, config)
		_, err = redirected.Plan(t.Context(), allowing(source))
		require.ErrorContains(t, err, "TF_CLI_ARGS_init cannot be set")
	})
}
