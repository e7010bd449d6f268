package runner

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

func TestCreateReplaceAndDestroy(t *testing.T) {
	config := files{
		"modules/pet/main.tf": `resource "random_pet" "this" {}`,
		"envs/prod/main.tf": `
terraform {
  cloud {
    hostname     = "127.0.0.1:1"
    organization = "unused"
    workspaces { name = "unused" }
  }
}
module "pet" { source = "../../modules/pet" }
output "workspace" { value = terraform.workspace }`,
		"envs/prod/terraform.tfstate": "left by a local run",
	}
	bothEngines(t, func(t *testing.T, e EngineRequest) {
		req := PlanRequest{Engine: e, WorkingDirectory: "/envs/prod/", Workspace: "prod"}
		planner := newTestRun(t, testHost(t), Spec{}, config)
		plan := planner.mustPlan(req)
		require.True(t, plan.HasChanges)
		require.Equal(t, loamapi.Changes{Add: 1}, plan.Changes)
		require.Contains(t, planner.logged.String(), "/hashicorp/random 3.")
		require.Contains(t, planner.logged.String(), "module.pet.random_pet.this will be created")

		creator := planner.elsewhere()
		require.Equal(t, loamapi.Changes{Add: 1}, creator.mustApply(nil))
		require.Equal(t, `"prod"`, creator.output("workspace"))
		require.Contains(t, creator.logged.String(), "Apply complete! Resources: 1 added")
		require.NotContains(t, creator.logged.String(), "@message")
		require.Len(t, creator.progress, 2)
		require.Equal(t, agentproto.ResourceProgress{Address: "module.pet.random_pet.this", Action: "create", Stage: agentproto.Started},
			creator.progress[0])
		require.Contains(t, string(creator.lastState()), creator.progress[1].ID)

		req.State = creator.lastState()
		require.False(t, newTestRun(t, testHost(t), Spec{}, config).mustPlan(req).HasChanges)

		req.Replace = []string{"module.pet.random_pet.this"}
		replacer := newTestRun(t, testHost(t), Spec{}, config)
		require.Equal(t, loamapi.Changes{Add: 1, Destroy: 1}, replacer.mustPlan(req).Changes)
		require.Equal(t, loamapi.Changes{Add: 1, Destroy: 1}, replacer.mustApply(req.State))

		req.State, req.Replace, req.Destroy = replacer.lastState(), nil, true
		destroyer := newTestRun(t, testHost(t), Spec{}, config)
		destroyer.mustPlan(req)
		require.Equal(t, loamapi.Changes{Destroy: 1}, destroyer.mustApply(req.State))
		require.Empty(t, runnertest.Resources(t, destroyer.lastState()))
	})
}

func TestTargetsImportsAndRefresh(t *testing.T) {
	t.Parallel()
	made := filepath.Join(t.TempDir(), "made")
	config := files{"main.tf": `
variable "path" {}
resource "local_file" "a" {
  filename = var.path
  content  = "a"
}
resource "terraform_data" "skipped" {}
resource "terraform_data" "imported" {}
import {
  to = terraform_data.imported
  id = "x"
}`}
	req := PlanRequest{
		Engine: tofu, Variables: []Variable{{Key: "path", Value: made}}, Targets: []string{"local_file.a", "terraform_data.imported"},
	}
	run := newTestRun(t, testHost(t), Spec{}, config)
	require.Equal(t, loamapi.Changes{Add: 1, Import: 1}, run.mustPlan(req).Changes)
	require.Equal(t, loamapi.Changes{Add: 1, Import: 1}, run.mustApply(nil))
	require.NoError(t, os.Remove(made))

	req.State, req.SkipRefresh = run.lastState(), true
	require.False(t, newTestRun(t, testHost(t), Spec{}, config).mustPlan(req).HasChanges, "the drift went unseen")

	req.SkipRefresh, req.RefreshOnly = false, true
	refresh := newTestRun(t, testHost(t), Spec{}, config)
	plan := refresh.mustPlan(req)
	require.True(t, plan.HasChanges)
	require.Zero(t, plan.Changes)
	refresh.mustApply(req.State)
	require.Equal(t, []string{"terraform_data.imported"}, runnertest.Resources(t, refresh.lastState()))
}

func TestApplyUsesWhatWasPlanned(t *testing.T) {
	t.Parallel()
	source := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(source, "main.tf"), []byte(`output "v" { value = "planned" }`), 0o644))
	runnertest.Commit(t, source)
	planner := newTestRun(t, testHost(t), Spec{}, files{"main.tf": `
module "m" { source = "git::file://` + source + `" }
module "linked" { source = "` + source + `" }
variable "passing" { ephemeral = true }
resource "terraform_data" "check" {
  provisioner "local-exec" { command = "test ${var.passing} = given" }
}
output "v" { value = [module.m.v, module.linked.v] }`})
	planner.mustPlan(PlanRequest{Engine: tofu, Variables: []Variable{{Key: "passing", Value: "given"}}})
	applier := planner.elsewhere()
	require.NoError(t, os.RemoveAll(source))

	_, err := applier.Apply(t.Context(), applier.applyRequest([]byte(`{"version":4,"serial":1}`)))
	require.ErrorIs(t, err, ErrStalePlan)

	planned := applier.manifest.Engine
	require.Regexp(t, `^\d+\.\d+\.\d+$`, planned.Version, `"latest" may be another version by the time of the apply`)
	applier.manifest.Engine.Version = "1.6.0"
	_, err = applier.Apply(t.Context(), applier.applyRequest(nil))
	require.ErrorContains(t, err, "tofu 1.6.0 is not installed")

	applier.manifest.Engine = planned
	applier.mustApply(nil)
	require.Equal(t, `["planned","planned"]`, applier.output("v"))
}

func TestVariablesKeepTheirValues(t *testing.T) {
	bothEngines(t, func(t *testing.T, e EngineRequest) {
		run := newTestRun(t, testHost(t), Spec{}, files{
			"z.auto.tfvars": `text = "from a file"`,
			"main.tf": `
variable "text" {}
variable "object" {}
variable "heredoc" {}
variable "nothing" {}
variable "number" { type = number }
output "all" { value = [var.text, var.object, var.heredoc, var.nothing, var.number] }`,
		})
		run.mustPlan(PlanRequest{Engine: e, Variables: []Variable{
			{Key: "text", Value: "${file(\"x\")} %{if}\"\nobject = 1 é"},
			{Key: "object", Value: "{\r\n  big = 123456789012345678901\r\n  list = [true, null]\r\n} # note", HCL: true},
			{Key: "heredoc", Value: "<<EOT\nline\nEOT", HCL: true},
			{Key: "nothing", Value: "null", HCL: true},
			{Key: "number", Value: "5"},
		}})
		run.mustApply(nil)
		require.Equal(t, `["${file(\"x\")} %{if}\"\nobject = 1 é",{"big":123456789012345678901,"list":[true,null]},"line\n",null,5]`,
			run.output("all"))
	})
}

func TestBadInputNamesItsCause(t *testing.T) {
	t.Parallel()
	const valid = `resource "terraform_data" "a" {}`
	for name, c := range map[string]struct {
		config files
		req    PlanRequest
		env    []Variable
		want   []string
	}{
		"syntax": {
			config: files{"main.tf": "resource \"a\" \"b\" {\n"},
			want:   []string{"tofu init failed", "Unclosed configuration block", "main.tf line 1"},
		},
		"missing source": {
			config: files{"main.tf": `module "m" { source = "git::file:///no/such/repository" }`},
			want:   []string{"Failed to download module", "/no/such/repository"},
		},
		"missing provider": {config: files{"main.tf": `resource "nosuch_thing" "a" {}`}, want: []string{"hashicorp/nosuch"}},
		"missing variable": {config: files{"main.tf": `variable "region" {}`}, want: []string{"tofu plan failed", `"region" is not set`}},
		"later override": {
			config: files{"main.tf": valid, "zzzzz_override.tf": "terraform {\n backend \"local\" { path = \"x\" }\n}"},
			want:   []string{"an override file sets", overrideFile},
		},
		"no configuration": {
			config: files{"infra/main.tf": valid, "README.md": "", "override.tf": "", "a_override.tf.json": "{}", ".hidden.tf": valid},
			want:   []string{`working directory "." has no configuration files`},
		},
		"HCL variable": {
			config: files{"main.tf": valid}, req: PlanRequest{Variables: []Variable{{Key: "zones", Value: "[a,", HCL: true}}},
			want: []string{`variable "zones"`, "line 2"},
		},
		"missing directory":   {req: PlanRequest{WorkingDirectory: "infra"}, want: []string{`working directory "infra"`}},
		"directory outside":   {req: PlanRequest{WorkingDirectory: "../.."}, want: []string{`working directory "../.."`}},
		"workspace as a path": {req: PlanRequest{Workspace: "../x"}, want: []string{`"../x"`}},
		"reserved variable":   {env: []Variable{{Key: "TF_DATA_DIR", Value: "x"}}, want: []string{"TF_DATA_DIR", "loam manages"}},
		"reserved flag": {
			env: []Variable{{Key: "TF_CLI_ARGS_apply", Value: "-parallelism=2 -state-out=x"}}, want: []string{"TF_CLI_ARGS_apply", "-state-out"},
		},
		"parallelism": {
			config: files{"main.tf": valid}, env: []Variable{{Key: "TFE_PARALLELISM", Value: "many"}}, want: []string{"many", "-parallelism"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.req.Engine = tofu
			_, err := newTestRun(t, testHost(t), Spec{Env: c.env}, c.config).Plan(t.Context(), c.req)
			for _, want := range c.want {
				require.ErrorContains(t, err, want)
			}
		})
	}
}
