package config_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/stack/config"
)

func FuzzLoad(f *testing.F) {
	const thing = "variable \"name\" {}\noutput \"id\" { value = var.name }"
	f.Add("variable \"names\" { type = set(string) }\ncomponent \"a\" {\n  for_each = var.names\n  source = \"./thing\"\n"+
		"  inputs = { name = upper(each.key) }\n}\n"+
		"output \"ids\" {\n  type = list(string)\n  value = [for a in component.a : a.id]\n}",
		"locals { names = [\"x\", \"y\"] }\ndeployment \"one\" { inputs = { names = local.names } }", thing)
	f.Add("required_providers { random = { source = \"hashicorp/random\" } }\nprovider \"random\" \"r\" {}\nremoved {\n"+
		"  from = component.a\n  source = \"./thing\"\n}",
		"identity_token \"t\" { audience = [\"a\"] }\ndeployment_auto_approve \"safe\" {\n  check {\n"+
			"    condition = context.plan.changes.remove == 0\n    reason = \"No\"\n  }\n}", thing)
	f.Fuzz(func(t *testing.T, components, deployments, module string) {
		stack, err := config.Load(fstest.MapFS{
			"main.tfcomponent.hcl": {Data: []byte(components)}, "main.tfdeploy.hcl": {Data: []byte(deployments)},
			"thing/main.tf": {Data: []byte(module)},
		}, ".")
		if err != nil {
			require.NotEmpty(t, err.Error())
		} else {
			require.NotNil(t, stack)
		}
	})
}
