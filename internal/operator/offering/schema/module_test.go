package schema_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/offering/schema"
)

func TestModuleThatCannotBeOfferedIsRefused(t *testing.T) {
	for module, want := range map[string]string{
		"terraform {\n backend \"s3\" {}\n}":       "main.tf:2: the module has a backend block",
		"terraform {\n cloud {}\n}":                "main.tf:2: the module has a cloud block",
		"import {}":                                "only a root module can have an import block",
		`variable "restartedAt" {}`:                "the variable restartedAt cannot be exposed",
		"variable \"a\" {}\nvariable \"a\" {}":     "main.tf:2: the variable \"a\" is also declared at main.tf:1",
		`variable "a" { type = text }`:             "main.tf:1",
		`variable "a" { sensitive = var.b }`:       "sensitive must be true or false",
		`variable "a" {`:                           "main.tf:1",
		"a = " + strings.Repeat("[", 500):          "levels of brackets",
		validated("a", endlessDefault, "true", ""): "the default of an optional attribute",
	} {
		_, err := schema.Generate(offering(t, ""), files(module))
		assert.ErrorContains(t, err, want, module)
	}
}

const endlessDefault = `object({ a = optional(number, 1 / 0) })`

func TestProvidersAreThoseOfTheModule(t *testing.T) {
	const module = `
terraform {
  required_providers {
    aws    = { source = "acme/aws", configuration_aliases = [aws.west] }
    random = "~> 3.0"
  }
}
provider "dns" { server = "own" }
provider "tls" {}
resource "null_resource" "a" {}`
	kind := generate(t, "providers: {aws.west: {}, random: {}, tls: {}, 'null': {}}", module)
	assert.Equal(t, map[string]string{"aws": "acme/aws"}, kind.Interface.ProviderSources)

	_, err := schema.Generate(offering(t, "providers: {aws.east: {}, dns: {}}"), files(module))
	assert.ErrorContains(t, err, "spec.providers.aws.east: the module has no such provider; did you mean aws.west?")
	assert.ErrorContains(t, err, "spec.providers.dns: the module has its own settings for it, at main.tf:8")
	assert.ErrorContains(t, err, "needs settings for aws.west")
}

func TestFilesAreLoadedAsTheEnginesDo(t *testing.T) {
	more := []string{
		"main.tofu", `variable "tofu" {}`,
		"a_override.tf", "variable \"zone\" { default = \"b\" }\nlocals { shown = var.pin }",
		"more.tf.json", `{
			"variable": {"pin": {"sensitive": true}, "zone": {"type": "string",
				"validation": {"condition": "${contains(local.zones, var.zone)}", "error_message": "Not ${var.zone}."}}},
			"locals": {"zones": ["a", "b"], "shown": 1}, "output": {"shown": {"value": {"a": ["${local.shown}"]}}}}`,
	}
	kind := generate(t, "", `variable "terraform" {}`, more...)
	assert.Equal(t, []string{"pin", "tofu", "zone"}, kind.Interface.Exposed)
	assert.Equal(t, []v1alpha2.ModuleOutput{{Name: "shown", Sensitive: true}}, kind.Interface.Outputs)
	assert.Equal(t, `Default: "b"`, specOf(kind).Properties["zone"].Description)
	assert.Equal(t, "spec.zone: Not c.", check(t, newChecker(t, kind), "tofu: 1, pin: {secretKeyRef: {name: a, key: b}}, zone: c"))

	const withTerraform = "managedWorkspace: {environmentVariables: [{name: LOAM_ENGINE, value: terraform}]}"
	kind = generate(t, withTerraform, `variable "terraform" {}`, more...)
	assert.Equal(t, []string{"pin", "terraform", "zone"}, kind.Interface.Exposed)
}
