package tffile

import (
	"encoding/json"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Resource is one instance of a managed resource in a state.
type Resource struct {
	Address string
	// Module is empty in the root module.
	Module   string
	Type     string
	Name     string
	Provider string
	// Index is the instance's count index or for_each key, as JSON, if it has one.
	Index json.RawMessage
	// RemoteID is empty for a resource without a string id, or whose id is a secret.
	RemoteID string
}

// ManagedResources lists the instances that the state manages, but for deposed ones.
func (f *State) ManagedResources() []*Resource {
	var resources []*Resource
	for _, resource := range f.Resources {
		address := resource.Type + "." + resource.Name
		if resource.Module != "" {
			address = resource.Module + "." + address
		}
		// A state names it as in module.a.provider["host/namespace/type"].alias.
		_, provider, _ := strings.Cut(resource.Provider, `provider["`)
		provider, _, _ = strings.Cut(provider, `"`)
		for _, instance := range resource.Instances {
			if resource.Mode != "managed" || instance.Deposed != "" {
				continue
			}
			found := &Resource{
				Address: address + indexSuffix(instance.IndexKey), Module: resource.Module, Type: resource.Type, Name: resource.Name,
				Provider: provider, Index: instance.IndexKey,
			}
			_ = json.Unmarshal(instance.Attributes.ID, &found.RemoteID) // Not every resource has a string id.
			resources = append(resources, found)
		}
	}
	return resources
}

// RemoteIDs maps the address of each managed instance to its id.
func (f *State) RemoteIDs() map[string]string {
	ids := map[string]string{}
	for _, resource := range f.ManagedResources() {
		ids[resource.Address] = resource.RemoteID
	}
	return ids
}

func indexSuffix(key json.RawMessage) string {
	var text string
	switch {
	case len(key) == 0:
		return ""
	case json.Unmarshal(key, &text) == nil:
		return "[" + string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) + "]"
	}
	return "[" + string(key) + "]"
}
