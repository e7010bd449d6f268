package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/loam-iac/loam/internal/operator/offering/schema/condition"
)

// provider is a configuration of a provider that the module uses. Its key is NAME or NAME.ALIAS.
type provider struct {
	// source is the address that the module requires, if it names one.
	source string
	// expected is set for an alias that the caller has to pass.
	expected bool
	// configuredAt is the place of the module's own settings.
	configuredAt string
}

func (m *module) provider(key string) *provider {
	if m.providers[key] == nil {
		m.providers[key] = &provider{}
	}
	return m.providers[key]
}

var settingsSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "required_providers"}, {Type: "cloud"}, {Type: "backend", LabelNames: []string{"type"}},
}}

func (m *module) readSettings(settings *hcl.Block) error {
	content, _, diags := settings.Body.PartialContent(settingsSchema)
	if diags.HasErrors() {
		return diags
	}
	for _, block := range content.Blocks {
		if block.Type != "required_providers" {
			return faultAt(block.DefRange,
				"the module has a %s block, which is for a root module; an instance keeps its state in its workspace, so remove it", block.Type)
		}
		requirements, diags := block.Body.JustAttributes()
		if diags.HasErrors() {
			return diags
		}
		m.requiresProviders = true
		for name, requirement := range requirements {
			m.readRequirement(name, requirement.Expr)
		}
	}
	return nil
}

// readRequirement replaces an earlier one, as an override file does.
func (m *module) readRequirement(name string, requirement hcl.Expression) {
	m.provider(name).source = ""
	for key, p := range m.providers {
		p.expected = p.expected && !strings.HasPrefix(key, name+".")
	}
	settings, _ := hcl.ExprMap(requirement) // The old form is only a version.
	for _, setting := range settings {
		key, named := literalOf(setting.Key, cty.String)
		if source, is := literalOf(setting.Value, cty.String); is && named && key.AsString() == "source" {
			m.provider(name).source = source.AsString()
		}
		aliases, _ := hcl.ExprList(setting.Value) // Only configuration_aliases is a list.
		for _, alias := range aliases {
			if traversal, _ := hcl.AbsTraversalForExpr(alias); len(traversal) == 2 {
				m.provider(name + "." + condition.NameAfterRoot(traversal)).expected = true
			}
		}
	}
}

func (m *module) readProvider(block *hcl.Block) {
	content, rest, _ := block.Body.PartialContent(bodySchema([]string{"alias", "version"}))
	key, alias := block.Labels[0], (&declaration{attributes: content.Attributes}).text("alias")
	m.provider(key)
	if alias != "" {
		key += "." + alias
	}
	// A block without settings only stands for a configuration that the caller passes.
	p := m.provider(key)
	if _, diags := rest.Content(&hcl.BodySchema{}); diags.HasErrors() {
		p.configuredAt = placeOf(block.DefRange)
	}
}

// readResource notes the provider that a resource's type implies.
func (m *module) readResource(block *hcl.Block) {
	name, _, _ := strings.Cut(block.Labels[0], "_")
	content, _, _ := block.Body.PartialContent(bodySchema([]string{"provider"}))
	if attribute := content.Attributes["provider"]; attribute != nil {
		if traversal, diags := hcl.AbsTraversalForExpr(attribute.Expr); !diags.HasErrors() {
			name = traversal.RootName()
		}
	}
	m.provider(name)
}

// providerSources checks an Offering's settings of providers, and returns the addresses that a root with them has to require.
func (m *module) providerSources(settings map[string]runtime.RawExtension) (map[string]string, error) {
	var sources map[string]string
	var faults []error
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		name, _, _ := strings.Cut(key, ".")
		switch p := m.providers[key]; {
		case p == nil && key == name && m.callsModules && !m.requiresProviders:
			// A module that this one calls may inherit it.
		case p == nil:
			faults = append(faults, fmt.Errorf("spec.providers.%s: the module has no such provider%s", key, hint(key, m.providers)))
		case p.configuredAt != "":
			faults = append(faults, fmt.Errorf("spec.providers.%s: the module has its own settings for it, at %s", key, p.configuredAt))
		case m.providers[name].source != "":
			if sources == nil {
				sources = map[string]string{}
			}
			sources[name] = m.providers[name].source
		}
	}
	for _, key := range slices.Sorted(maps.Keys(m.providers)) {
		if _, given := settings[key]; !given && m.providers[key].expected {
			faults = append(faults, fmt.Errorf("spec.providers: the module needs settings for %s, which is in its configuration_aliases", key))
		}
	}
	return sources, errors.Join(faults...)
}
