package module

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/variables"
)

func TestRootKeepsItsAddresses(t *testing.T) {
	root, err := generateRoot(&v1alpha2.ModuleSpec{
		Name: "this", Module: v1alpha2.ModuleSource{Source: "acme/net/aws", Version: "~> 1.2"},
		Variables: []v1alpha2.ModuleVariable{{Name: "cidr"}},
		Outputs:   []v1alpha2.ModuleOutput{{Name: "key", Sensitive: true}},
	}, nil)
	require.NoError(t, err)
	require.Equal(t, `module "this" {
  source  = "acme/net/aws"
  version = "~> 1.2"
  cidr    = var.cidr
}
variable "cidr" {
}
output "key" {
  value     = module.this.key
  sensitive = true
}
`, string(root))
}

func TestTextStaysText(t *testing.T) {
	for _, text := range []string{`"}` + "\n" + `resource "x" "y" {`, "${file(\"x\")}", "%{ if true }", "$${a}", `back\slash`, "tab\t\x01é"} {
		root, err := generateRoot(
			&v1alpha2.ModuleSpec{
				Name: "this", Module: v1alpha2.ModuleSource{Source: text}, Variables: []v1alpha2.ModuleVariable{{Name: "v", Value: text}},
			},
			[]variables.Value{{Name: "v", Value: text}})
		require.NoError(t, err)
		file, diagnostics := hclsyntax.ParseConfig(root, "main.tf", hcl.InitialPos)
		require.Empty(t, diagnostics)
		blocks := file.Body.(*hclsyntax.Body).Blocks
		require.Len(t, blocks, 1)
		for _, name := range []string{"source", "v"} {
			value, diagnostics := blocks[0].Body.Attributes[name].Expr.Value(nil)
			require.Empty(t, diagnostics)
			require.Equal(t, text, value.AsString())
		}
	}
}

func TestRootRefusesByName(t *testing.T) {
	for _, c := range []struct {
		value variables.Value
		want  string
	}{
		{variables.Value{Name: "count", Value: "2"}, "spec.variables[0] (count): no input variable can have this name"},
		{variables.Value{Name: "a b", Value: "2"}, "spec.variables[0] (a b): no input variable can have this name"},
		{variables.Value{Name: "v", Value: `file("hunter2")`, HCL: true}, "not a constant HCL expression: line 1"},
		{variables.Value{Name: "v", Value: "1\n}\nhunter2 {", HCL: true}, "not a constant HCL expression: line 2"},
		{variables.Value{Name: "v", Value: strings.Repeat("[", 500_000), HCL: true}, "at most 200 levels"},
		{variables.Value{Name: "v", Value: "[1/0]", HCL: true}, "infinite"},
		{variables.Value{Name: "v", Value: "hunter2", Sensitive: true}, "needs spec.managedWorkspace"},
	} {
		_, err := generateRoot(&v1alpha2.ModuleSpec{Name: "this", Variables: []v1alpha2.ModuleVariable{{Name: c.value.Name}}},
			[]variables.Value{c.value})
		require.ErrorContains(t, err, c.want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestImportsAreWithinTheModule(t *testing.T) {
	spec := &v1alpha2.ModuleSpec{Name: "this", Imports: []v1alpha2.ModuleImport{{To: `a.b["k"]`, ID: "${id}"}}}
	root, err := generateRoot(spec, nil)
	require.NoError(t, err)
	require.Contains(t, string(root), "import {\n  to = module.this.a.b[\"k\"]\n  id = \"$${id}\"\n}\n")
	for to, want := range map[string]string{
		"a": "not the address", "a.b\n}\nx {": "not the address", "a.b[var.k]": "not the address", `a.b[ "k" ]`: "listed twice",
	} {
		spec.Imports = append(spec.Imports[:1], v1alpha2.ModuleImport{To: to, ID: "1"})
		_, err := generateRoot(spec, nil)
		require.ErrorContains(t, err, "spec.imports[1]")
		require.ErrorContains(t, err, want)
	}
}

func TestProviders(t *testing.T) {
	generated := func(key, settings string, sources map[string]string) (map[string][]byte, error) {
		providers := map[string]runtime.RawExtension{key: {Raw: []byte(settings)}}
		return generate(&v1alpha2.ModuleSpec{Name: "this", Providers: providers, ProviderSources: sources}, nil)
	}
	files, err := generated("dns.west", `{"features": {}, "id": 123456789012345678901, "zone": "\u0024{file(1)} %{x}"}`,
		map[string]string{"dns": "acme/dns"})
	require.NoError(t, err)
	require.Contains(t, string(files["main.tf"]), "dns.west = dns.west")
	require.Contains(t, string(files["providers.tf.json"]), "123456789012345678901")
	require.JSONEq(t, `{
		"terraform": {"required_providers": {"dns": {"source": "acme/dns"}}},
		"provider": {"dns": [{"alias": "west", "features": {}, "id": 123456789012345678901, "zone": "$${file(1)} %%{x}"}]}
	}`, string(files["providers.tf.json"]))

	_, err = generated("a.b }", `{}`, nil)
	require.ErrorContains(t, err, "NAME or NAME.ALIAS")
	_, err = generated("aws", `{"alias": "west"}`, nil)
	require.ErrorContains(t, err, "spec.providers.aws.alias")
	_, err = generated("aws", `{}`, map[string]string{"dns": "acme/dns"})
	require.ErrorContains(t, err, "spec.providerSources.dns")
}
