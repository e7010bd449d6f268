package subject

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// Plan is the output of "show -json".
type Plan struct {
	File string
	Text []byte
	// Resources are the managed instances that exist before the apply or after it, by order of address.
	Resources []Resource
	// AWSRegions are those that the configurations of the AWS provider name. An empty one stands for any that is not plain.
	AWSRegions []string

	variables map[string]json.RawMessage
}

// Resource is one instance, whether the plan changes it or not.
type Resource struct {
	Address string `json:"address"`
	Mode    string `json:"mode"`
	Type    string `json:"type"`
	// Provider is a source address.
	Provider string `json:"provider_name"`
	// Before and After are nil where the instance does not exist. Unknown mirrors After, with true for what is not known yet.
	Before, After, Unknown json.RawMessage `json:"-"`
	// Planned is false for an instance that the plan leaves out.
	Planned bool `json:"-"`
}

// ProviderType returns the last part of the provider's address, such as "aws".
func (r Resource) ProviderType() string { return path.Base(r.Provider) }

type stateModule struct {
	Resources []struct {
		Resource
		Values  json.RawMessage `json:"values"`
		Deposed string          `json:"deposed_key"`
	} `json:"resources"`
	Children []stateModule `json:"child_modules"`
}

type planDocument struct {
	Variables map[string]struct {
		Value json.RawMessage `json:"value"`
	} `json:"variables"`
	Prior struct {
		Values struct {
			Root stateModule `json:"root_module"`
		} `json:"values"`
	} `json:"prior_state"`
	Changes []struct {
		Resource
		Previous string `json:"previous_address"`
		Deposed  string `json:"deposed"`
		Change   struct {
			Before  *json.RawMessage `json:"before"`
			After   *json.RawMessage `json:"after"`
			Unknown json.RawMessage  `json:"after_unknown"`
		} `json:"change"`
	} `json:"resource_changes"`
	Configuration struct {
		Providers map[string]providerConfig `json:"provider_config"`
	} `json:"configuration"`
}

type providerConfig struct {
	FullName    string `json:"full_name"`
	Module      string `json:"module_address"`
	Expressions struct {
		Region json.RawMessage `json:"region"`
	} `json:"expressions"`
}

// ReadPlan reads a plan's JSON.
func ReadPlan(file string) (*Plan, error) {
	var document planDocument
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &document)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the plan's JSON: %w", err)
	}
	p := &Plan{File: file, Text: text, Resources: document.resources(), variables: map[string]json.RawMessage{}}
	for name, variable := range document.Variables {
		p.variables[name] = variable.Value
	}
	for _, provider := range document.Configuration.Providers {
		if path.Base(provider.FullName) == "aws" && provider.Expressions.Region != nil {
			p.AWSRegions = append(p.AWSRegions, p.regionOf(provider))
		}
	}
	slices.Sort(p.AWSRegions)
	p.AWSRegions = slices.Compact(p.AWSRegions)
	return p, nil
}

func (d *planDocument) resources() []Resource {
	byAddress := map[string]Resource{}
	for modules := []stateModule{d.Prior.Values.Root}; len(modules) > 0; modules = append(modules[1:], modules[0].Children...) {
		for _, r := range modules[0].Resources {
			if r.Mode == "managed" && r.Deposed == "" {
				r.Before, r.After = r.Values, r.Values
				byAddress[r.Address] = r.Resource
			}
		}
	}
	for _, r := range d.Changes {
		delete(byAddress, r.Previous)
	}
	for _, r := range d.Changes {
		if r.Mode != "managed" || r.Deposed != "" {
			continue
		}
		if r.Change.Before != nil {
			r.Before = *r.Change.Before
		}
		if r.Change.After != nil {
			r.After = *r.Change.After
		}
		r.Unknown, r.Planned = r.Change.Unknown, true
		byAddress[r.Address] = r.Resource
	}
	return slices.SortedFunc(maps.Values(byAddress), func(a, b Resource) int { return strings.Compare(a.Address, b.Address) })
}

func (p *Plan) regionOf(provider providerConfig) string {
	var expression struct {
		Constant   string   `json:"constant_value"`
		References []string `json:"references"`
	}
	// What is not a string leaves the region empty.
	_ = json.Unmarshal(provider.Expressions.Region, &expression)
	if len(expression.References) == 1 && provider.Module == "" {
		_ = json.Unmarshal(p.variables[strings.TrimPrefix(expression.References[0], "var.")], &expression.Constant)
	}
	return expression.Constant
}
