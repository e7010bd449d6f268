package stack

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/local/statedir"
	"github.com/loam-iac/loam/internal/stack/plan"
)

func TestSecretsStayWhereTheyBelong(t *testing.T) {
	s := newStack(t, `
-- main.tfdeploy.hcl --
deployment "dev" {
  inputs = { password = join("-", ["kept", "secret"]), token = join("-", ["passing", "secret"]) }
}
-- main.tfcomponent.hcl --
variable "password" {
  type      = string
  sensitive = true
}
variable "token" {
  type      = string
  ephemeral = true
}
component "a" {
  source = "./a"
  inputs = { login = { user = "admin", password = var.password }, token = var.token }
}
component "b" {
  source = "./echo"
  inputs = { in = component.a.url }
}
output "url" {
  type  = string
  value = component.b.now
}
-- a/main.tf --
variable "login" { type = object({ user = string, password = string }) }
variable "token" {
  type      = string
  ephemeral = true
}
resource "terraform_data" "this" {
  input = var.login.user
  provisioner "local-exec" { command = "echo ${var.token}; test ${sha256(var.token)} = `+
		fmt.Sprintf("%x", sha256.Sum256([]byte("passing-secret")))+`" }
}
output "url" { value = "db://${var.login.password}" }
`)
	s.approve = func(*plan.Progress) bool {
		require.NotEmpty(t, s.filesWith("kept-secret"), "a saved plan waits")
		require.Empty(t, s.filesWith("passing-secret"))
		return true
	}
	r := s.run(manual)
	require.NotEmpty(t, r.rounds)
	require.Equal(t, `"db://kept-secret"`, r.output("url"))
	require.True(t, r.Outputs["url"].Sensitive)
	require.Contains(t, r.log.String(), `"admin"`)
	progress, err := json.Marshal(r.Progress)
	require.NoError(t, err)
	require.NotContains(t, string(progress), "passing-secret")

	destroyed := s.run(autoDestroy)
	require.Zero(t, destroyed.Resources())
	require.NotContains(t, r.log.String()+destroyed.log.String(), "-secret")
	require.Empty(t, s.filesWith("passing-secret"))
}

func TestAnEphemeralValueCannotReachAnOrdinaryVariable(t *testing.T) {
	s := newStack(t, `
-- main.tfcomponent.hcl --
variable "token" {
  type      = string
  ephemeral = true
  default   = join("-", ["passing", "secret"])
}
component "a" {
  source = "./echo"
  inputs = { in = var.token }
}
`)
	r := s.fail(auto, "ephemeral")
	require.NotContains(t, r.Error+r.log.String(), "passing-secret")
	require.Empty(t, r.applies())
}

func TestValuesArriveAsTheyAre(t *testing.T) {
	hostile, err := json.Marshal(map[string]any{
		"texts": []string{
			`${file("/etc/hostname")}`, `$${a}`, `$$${a}`, `%{ if true }`, `%%{`,
			"\"\n}\nresource \"a\" \"b\" {", `\`, "\r\t\x01", "ü😀\u2028", "$", "",
		},
		"for": map[string]any{"${key}": nil, "": true}, "big": json.Number("12345678901234567890.5"), "negative": -1, "empty": []any{},
	})
	require.NoError(t, err)
	s := newStack(t, "-- values.json --\n"+string(hostile)+`
-- main.tfcomponent.hcl --
variable "passing" {
  type      = any
  ephemeral = true
  default   = jsondecode(file("values.json"))
}
locals { values = jsondecode(file("values.json")) }
component "a" {
  source = "./a"
  inputs = { plain = local.values, secret = sensitive(local.values), passing = var.passing }
}
component "b" {
  source = "./echo"
  inputs = { in = { nothing = component.a.nothing, late = component.a.late_nothing, set = component.a.set } }
}
output "plain" { value = component.a.plain }
output "secret" { value = component.a.secret }
output "passed_on" { value = component.b.later }
output "nothing" { value = component.a.nothing }
-- a/main.tf --
variable "plain" {}
variable "secret" {}
variable "passing" {
  ephemeral = true
  validation {
    condition     = jsonencode(var.passing) == jsonencode(var.plain)
    error_message = "It has changed."
  }
}
resource "terraform_data" "this" { input = "x" }
output "plain" { value = var.plain }
output "secret" { value = var.secret }
output "nothing" { value = null }
output "late_nothing" { value = terraform_data.this.id == "" ? "never" : null }
output "set" { value = toset([terraform_data.this.output, "x"]) }
`)
	for _, options := range []plan.Options{auto, planOnly} {
		r := s.run(options)
		require.False(t, r.Pending(), r.log.String())
		require.Equal(t, string(hostile), r.output("plain"))
		require.Equal(t, string(hostile), r.output("secret"))
		require.JSONEq(t, `{"nothing": null, "late": null, "set": ["x"]}`, r.output("passed_on"))
		require.Equal(t, "null", r.output("nothing"))
	}
	require.FileExists(t, filepath.Join(s.dir, statedir.DataDir, "state", "dev", outputsFile))
}
