package module

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/hclvalue"
	"github.com/loam-iac/loam/internal/format/tffile"
)

// providersFile is in JSON, in which the engine itself tells a provider's blocks from its arguments.
type providersFile struct {
	Terraform struct {
		RequiredProviders map[string]providerRequirement `json:"required_providers"`
	} `json:"terraform,omitzero"`
	// Provider has each provider's blocks, whose shape it decides.
	Provider map[string][]map[string]any `json:"provider"`
}

type providerRequirement struct {
	Source string `json:"source"`
}

// generateProviders returns nil for a spec that has no settings of providers.
func generateProviders(spec *v1alpha2.ModuleSpec) ([]byte, error) {
	file := providersFile{Provider: map[string][]map[string]any{}}
	for _, key := range slices.Sorted(maps.Keys(spec.Providers)) {
		field := "spec.providers." + key
		name, alias, aliased := strings.Cut(key, ".")
		if !hclsyntax.ValidIdentifier(name) || (aliased && !hclsyntax.ValidIdentifier(alias)) {
			return nil, invalid(field, "name a provider as NAME or NAME.ALIAS")
		}
		var block map[string]any
		if tffile.Decode(spec.Providers[key].Raw, &block) != nil || block == nil {
			return nil, invalid(field, "the settings must be a mapping, which may be empty")
		}
		if _, given := block["alias"]; given {
			return nil, invalid(field+".alias", "put the alias into the provider's key, as NAME.ALIAS")
		}
		if aliased {
			block["alias"] = alias
		}
		file.Provider[name] = append(file.Provider[name], block)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.ProviderSources)) {
		if file.Provider[name] == nil {
			return nil, invalid("spec.providerSources."+name, "spec.providers has no settings for this provider")
		}
		if file.Terraform.RequiredProviders == nil {
			file.Terraform.RequiredProviders = map[string]providerRequirement{}
		}
		file.Terraform.RequiredProviders[name] = providerRequirement{Source: spec.ProviderSources[name]}
	}
	if len(file.Provider) == 0 {
		return nil, nil
	}
	// With a line each, a diagnostic that quotes one setting does not quote the others.
	text, err := json.MarshalIndent(file, "", "  ")
	return []byte(hclvalue.AsText.Replace(string(text))), err
}

// passProviders hands the module its providers by name, if one has an alias. Those without one it inherits anyway.
func passProviders(call *hclwrite.Body, spec *v1alpha2.ModuleSpec) {
	keys := slices.Sorted(maps.Keys(spec.Providers))
	if !slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(key, ".") }) {
		return
	}
	var passed []hclwrite.ObjectAttrTokens
	for _, key := range keys {
		names := strings.Split(key, ".")
		inside, outside := hclvalue.Reference(names[0], names[1:]...), hclvalue.Reference(names[0], names[1:]...)
		passed = append(passed, hclwrite.ObjectAttrTokens{Name: inside, Value: outside})
	}
	call.SetAttributeRaw("providers", hclwrite.TokensForObject(passed))
}
