package operator_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/operator/runs"
)

func TestANullOutputIsPassedOn(t *testing.T) {
	e := withAgent(t)
	producer := func(name, outputs, code string) {
		newModule(e, name, "workspace: {name: %s}\nmanagedWorkspace: {applyMethod: auto}\nmodule: {source: %q}\noutputs: %s",
			name, e.Source(code), outputs)
	}
	producer("alone", "[{name: key}]", `output "key" { value = null }`)
	producer("mixed", "[{name: key, sensitive: true}, {name: id}]", "output \"key\" { value = null }\noutput \"id\" { value = \"\" }")
	user := newModule(e, "user", `
workspace: {name: user}
managedWorkspace:
  applyMethod: auto
  environmentVariables: [{name: KEY, valueFrom: {moduleOutputRef: {name: alone, output: key}}}]
module: {source: %q}
variables:
  - {name: a, valueFrom: {moduleOutputRef: {name: alone, output: key}}}
  - {name: b, valueFrom: {moduleOutputRef: {name: mixed, output: key}}}
  - {name: c, valueFrom: {moduleOutputRef: {name: mixed, output: id}}}
outputs: [{name: nulls, sensitive: true}]`, e.Source(`
variable "a" { default = "unset" }
variable "b" { default = "unset" }
variable "c" { default = "unset" }
output "nulls" {
  value     = [var.a == null, var.b == null, var.c == null]
  sensitive = true
}`))
	id := user.Ready().Status.WorkspaceID
	require.Equal(t, "[true,true,false]", string(secret(e, "user-module-outputs").Get().Data["nulls"]))
	require.NotContains(t, remoteVariables(e, id), "env/KEY")
}

func TestAModuleKeepsTheCodeThatWasApplied(t *testing.T) {
	e := withAgent(t)
	const code = "resource \"terraform_data\" \"thing\" {}\noutput \"größe\" { value = %q }\n"
	repository := t.TempDir()
	push := func(text string) {
		require.NoError(t, os.WriteFile(filepath.Join(repository, "main.tf"), []byte(text), 0o644))
		runnertest.Commit(t, repository)
	}
	push(fmt.Sprintf(code, "first"))
	m := newModule(e, strings.Repeat("m", 253), `
workspace: {name: w}
managedWorkspace: {applyMethod: auto}
deletionPolicy: destroy
module: {source: "git::file://%s"}
outputs: [{name: größe}]`, repository)
	output := func() string {
		return configMap(e, m.Ready().Status.Outputs.Name).Get().Data[v1alpha2.OutputKey("größe")]
	}
	first := m.Ready().Status.Module.Commit
	require.Len(t, first, 40)

	push(fmt.Sprintf(code, "second"))
	m.Patch("spec: {managedWorkspace: {description: edited}}")
	require.Equal(t, "first", output())
	require.Equal(t, first, m.Get().Status.Module.Commit)
	m.Patch("spec: {restartedAt: now}")
	require.Equal(t, "second", output())
	require.NotEqual(t, first, m.Get().Status.Module.Commit)

	push(`variable "required" {}`)
	m.Patch("spec: {restartedAt: again}")
	m.Await(runs.ReasonRunErrored)
	m.Delete()
	m.Gone()
}

func TestAModuleGetsItsProviders(t *testing.T) {
	e := withAgent(t)
	m := newModule(e, "m", `
workspace: {name: w}
managedWorkspace: {}
module: {source: %q}
providerSources: {dice: hashicorp/random}
providers:
  dice.west: {}
  kubernetes: {host: "https://127.0.0.1:1/${x}", experiments: {}}`, e.Source(`
terraform {
  required_providers {
    dice       = { source = "hashicorp/random", configuration_aliases = [dice.west] }
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}
resource "random_id" "west" {
  provider    = dice.west
  byte_length = 1
}
resource "kubernetes_namespace_v1" "inherited" {
  metadata { name = "planned" }
}
resource "local_file" "unlisted" {
  filename = "planned"
  content  = "x"
}`))
	require.Equal(t, &v1alpha2.Changes{Add: 3}, m.Await(runs.ReasonAwaitingApproval).Status.Run.Changes)
	m.Patch("spec: {providers: {kubernetes: {hots: x}}}")
	require.Contains(t, m.Message(runs.ReasonRunErrored), "hots")
}

func TestAnOutputThatComesFromASecretIsPassedOnAsOne(t *testing.T) {
	e := withAgent(t)
	newWorkspace(e, "home", "name: home\napplyMethod: auto\nterraformVariables: [{name: key, value: hunter2-hunter2, sensitive: true}]")
	newModule(e, "producer", `
workspace: {name: home}
module: {source: %q}
variables: [{name: key}]
outputs: [{name: key}]`, e.Source("variable \"key\" {}\noutput \"key\" { value = var.key }"))
	w := newWorkspace(e, "w", "name: w\nterraformVariables: [{name: key, valueFrom: {moduleOutputRef: {name: producer, output: key}}}]")
	require.True(t, remoteVariables(e, w.Ready().Status.WorkspaceID)["terraform/key"].Sensitive)
}

func TestAnImportCountsInThePlan(t *testing.T) {
	e := withAgent(t)
	m := newModule(e, "m", "workspace: {name: w}\nmanagedWorkspace: {}\nmodule: {source: %q}\nimports: [{to: terraform_data.other, id: x}]",
		e.Source(otherModule))
	require.Contains(t, m.Message(runs.ReasonAwaitingApproval), "0 to destroy, 1 to import.")
	require.Equal(t, &v1alpha2.Changes{Import: 1}, m.Get().Status.Run.Changes)
}

func TestADeletedModuleDoesNotApplyItsQueuedRun(t *testing.T) {
	e := start(t)
	m := newModule(e, "m", `
workspace: {name: w}
managedWorkspace: {applyMethod: auto}
deletionPolicy: destroy
module: {source: %q}`, e.Source(`resource "terraform_data" "thing" {}`))
	require.Equal(t, "plan_queued", m.Await(runs.ReasonRunning).Status.Run.Status)
	m.Delete()
	m.Gone()
}
