package runner

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/format/tffile"
)

func secret(key, expression string) Variable {
	return Variable{Key: key, Value: expression, HCL: true, Sensitive: true}
}

// sensitiveOutputs returns whether each output of the last state is sensitive.
func (r *testRun) sensitiveOutputs() map[string]bool {
	state, err := tffile.ParseState(r.lastState())
	require.NoError(r.t, err)
	outputs := map[string]bool{}
	for name, output := range state.Outputs {
		outputs[name] = output.Sensitive
	}
	return outputs
}

func TestWhatTakesNoSensitiveValueStillWorksWithASecret(t *testing.T) {
	bothEngines(t, func(t *testing.T, e EngineRequest) {
		const users = `
variable "users" {}
resource "terraform_data" "user" {
  for_each = merge(
    var.users,
  )
  input = upper(each.value)
}`
		spec := Spec{Env: []Variable{{Key: "TF_VAR_token", Value: "hunter-token", Sensitive: true}}}
		planner := newTestRun(t, testHost(t), spec, files{"users/main.tf": users, "main.tf": `
variable "users" {}
variable "token" {}
module "users" {
  source = "./users"
  users  = var.users
}
import {
  to = terraform_data.old
  id = var.token
}
resource "terraform_data" "old" {}
resource "terraform_data" "ids" { input = ["a"] }
output "plain" { value = "shown" }
output "early" { value = upper(var.token) }
output "late" { value = [for id in terraform_data.ids.output : upper("${id}${var.token}")] }
output "meant" { value = nonsensitive(sensitive(length(var.token))) }
`})
		planner.mustPlan(PlanRequest{Engine: e, Variables: []Variable{secret("users", `{ ann = "hunter-ann" }`)}})
		require.Contains(t, planner.logged.String(), `module.users.terraform_data.user["ann"] will be created`)
		require.NotContains(t, planner.logged.String(), "Error")
		left, err := os.ReadFile(filepath.Join(planner.ConfigDir(), "users", "main.tf"))
		require.NoError(t, err)
		require.Equal(t, users, string(left), "modules are left as they came, for the runs that reuse them")

		applier := planner.elsewhere()
		require.Equal(t, 2, applier.mustApply(nil).Add)
		require.Equal(t, map[string]bool{"plain": false, "meant": false, "early": true, "late": true}, applier.sensitiveOutputs())
		require.ElementsMatch(t, []string{"early", "late"}, applier.UndeclaredOutputs())
		require.Equal(t, `["AHUNTER-TOKEN"]`, applier.output("late"))
		require.Contains(t, applier.logged.String(), `plain = "shown"`)
		require.NotRegexp(t, "(?i)hunter", planner.logged.String()+applier.logged.String())
	})
}

func TestWhatTheConfigurationItselfCallsSensitiveStaysRefused(t *testing.T) {
	t.Parallel()
	run := newTestRun(t, testHost(t), Spec{}, files{"main.tf": `
variable "other" {}
variable "keys" { sensitive = true }
resource "terraform_data" "a" { for_each = toset(var.keys) }
`})
	_, err := run.Plan(t.Context(), PlanRequest{Engine: tofu, Variables: []Variable{secret("other", `"x"`), secret("keys", `["hunter"]`)}})
	require.ErrorContains(t, err, "Invalid for_each argument")
	require.NotContains(t, err.Error()+run.logged.String(), "loam_key")
}

func TestASecretThatCannotBeTrackedHidesEveryValue(t *testing.T) {
	t.Parallel()
	run := newTestRun(t, testHost(t), Spec{}, files{"main.tf.json": `{
  "variable": {"users": {}},
  "resource": {"terraform_data": {"user": {"for_each": "${var.users}", "input": "${upper(each.value)}"}}},
  "output": {"all": {"value": "${upper(var.users.ann)}"}}
}`})
	run.mustPlan(PlanRequest{Engine: tofu, Variables: []Variable{secret("users", `{ ann = "hunter-ann" }`)}})
	run.mustApply(nil)
	require.Contains(t, run.logged.String(), "the engine cannot follow the secrets in users")
	require.Contains(t, run.logged.String(), `terraform_data.user["ann"] will be created`)
	require.NotRegexp(t, "(?i)hunter", run.logged.String())
	require.Equal(t, map[string]bool{"all": true}, run.sensitiveOutputs())
}

func TestAnErrorShowsNothingThatComesFromASecret(t *testing.T) {
	t.Parallel()
	run := newTestRun(t, testHost(t), Spec{}, files{"main.tf": `
variable "key" {}
locals { loud = upper(var.key) }
output "broken" { value = local.loud + 1 }
`})
	_, err := run.Plan(t.Context(), PlanRequest{Engine: tofu, Variables: []Variable{secret("key", `"hunter"`)}})
	require.ErrorContains(t, err, "Invalid operand")
	require.NotRegexp(t, "(?i)hunter", err.Error()+run.logged.String())
}
