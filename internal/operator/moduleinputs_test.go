package operator_test

import (
	"testing"

	"github.com/stretchr/testify/require"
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
