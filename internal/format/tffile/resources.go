package tffile

import (
	"encoding/json"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Resource is one instance of a managed resource in a state. The server stores it under these names.
type Resource struct {
	Address string `json:"address"`
	// Module is empty in the root module.
	Module   string `json:"module,omitempty"`
	Type     string `json:"type"`
	Name     string `json:"name"`
	Provider string `json:"provider"`
	// Index is the instance's count index or for_each key, as JSON, if it has one.
	Index json.RawMessage `json:"index,omitempty"`
	// RemoteID is empty for a resource without a string id, or whose id is a secret.
	RemoteID string `json:"id,omitempty"`
}

// ManagedResources lists the instances that the state manages, but for deposed ones.
func (f *State) ManagedResources() (resources []*Resource) {
	for _, resource := range f.Resources {
		resources = append(resources, resource.managed()...)
	}
	return resources
}

func (r stateResource) managed() (resources []*Resource) {
	address := r.Type + "." + r.Name
	if r.Module != "" {
		address = r.Module + "." + address
	}
	// A state names it as in module.a.provider["host/namespace/type"].alias.
	_, provider, _ := strings.Cut(r.Provider, `provider["`)
	provider, _, _ = strings.Cut(provider, `"`)
	for _, instance := range r.Instances {
		if r.Mode != "managed" || instance.Deposed != "" {
			continue
		}
		found := &Resource{
			Address: address + indexSuffix(instance.IndexKey), Module: r.Module, Type: r.Type, Name: r.Name,
			Provider: provider, Index: instance.IndexKey,
		}
		_ = json.Unmarshal(instance.Attributes.ID, &found.RemoteID) // Not every resource has a string id.
		resources = append(resources, found)
	}
	return resources
}

// RemoteIDs maps the address of each managed instance to its id. The state may be nil.
func (f *State) RemoteIDs() map[string]string {
	if f == nil {
		return nil
	}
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
