package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/stack/config"
)

// secretWorld gives one secret, as a variable set does.
type secretWorld struct{ config.World }

func (secretWorld) Stored(config.Store, string) (cty.Value, error) {
	return cty.StringVal("canary").Mark(config.Sensitive), nil
}

func TestWhatComesFromASecretIsSensitiveAndNoErrorQuotesIt(t *testing.T) {
	const stored = deployments + `
store "varset" "s" {
  name     = "s"
  category = "terraform"
}
deployment "dev" { inputs = { s = store.varset.s.stable.KEY } }
`
	evaluate := func(blocks string) (shown string, output cty.Value) {
		stack := mustLoad(t, components+"variable \"s\" { type = string }\n"+blocks+stored)
		inputs, err := stack.Inputs(stack.Deployments[0], secretWorld{}, nil)
		require.NoError(t, err)
		outputs, err := stack.Walk(inputs, func(instance *config.Instance) cty.Value {
			shown += instance.Address + instance.Unknown
			if instance.Err != nil {
				shown += instance.Err.Error()
			}
			return cty.DynamicVal
		})
		if err != nil {
			shown += err.Error()
		}
		return strings.ToLower(shown), outputs["a"]
	}
	for _, expression := range []string{
		`upper(var.s)`, `"%{for c in split("", var.s)}${c}%{endfor}"`, `try(var.s, "")`, `[{ a = var.s }][*].a`, `keys({ (var.s) = 1 })`,
		`[for k, v in { (var.s) = 1 } : k]`, `{ for s in [var.s] : s => 1 }`, `one(toset([var.s]))`, `lookup({}, "a", var.s)`,
		`templatestring("$${a}", { a = var.s })`, `true ? var.s : ""`, `zipmap([var.s], [1])`, `merge({ (var.s) = 1 })`,
		`flatten([split("", var.s)])`, `ephemeralasnull([var.s])`, `coalesce("", var.s)`, `format("%s", [var.s]...)`,
		`format("%s", split(",", var.s)...)`, `yamlencode([var.s])`, `element(split(",", var.s), 0)`,
	} {
		shown, output := evaluate(`output "a" { value = ` + expression + " }")
		require.Empty(t, shown, expression)
		require.True(t, config.Has(output, config.Sensitive), expression)
	}
	for _, blocks := range []string{
		`output "a" { value = tonumber(var.s) }`,
		`output "a" { value = file(var.s) }`,
		`output "a" { value = { for s in [var.s, var.s] : s => 1 } }`,
		`output "a" { value = true ? { (var.s) = [] } : { other = 1 } }`,
		`output "a" { value = var.s + 1 }`,
		"output \"a\" {\n type = map(number)\n value = { (var.s) = [] }\n}",
		`output "a" { value = tolist([{ (var.s) = [] }, { (var.s) = 1 }]) }`,
	} {
		shown, _ := evaluate(blocks)
		require.NotEmpty(t, shown, blocks)
		assert.NotContains(t, shown, "canary", blocks)
	}
}
