// Package tags gives tags to resources before the plan, and makes sure afterwards that the plan has them.
package tags

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
)

// Taggable maps a resource type to the argument that takes its tags.
type Taggable map[string]string

// An autoscaling group takes a block for each tag.
const (
	autoscalingGroup = "aws_autoscaling_group"
	tagBlock         = "tag"
)

// Where a Google type has one of the first two, its "labels" mean something else.
var googleArguments = []string{"user_labels", "resource_labels", "labels"}

// arguments are the names to look for, by the provider's type.
var arguments = map[string][]string{
	"aws": {"tags"}, "azurerm": {"tags"}, "azurestack": {"tags"}, "azapi": {"tags"},
	"google": googleArguments, "google-beta": googleArguments,
}

// Needed tells whether the configuration has a resource of a cloud that is tagged.
func Needed(config *subject.Config) bool {
	for _, file := range config.Files {
		for _, block := range file.Blocks.OfType("resource") {
			if prefix, _, _ := strings.Cut(block.Labels[0], "_"); arguments[prefix] != nil {
				return true
			}
		}
	}
	return false
}

// ReadSchemas finds the taggable types in the output of "providers schema -json".
func ReadSchemas(text []byte) (Taggable, error) {
	var schemas struct {
		Providers map[string]struct {
			Resources map[string]struct {
				Block struct {
					Attributes map[string]struct {
						Type               json.RawMessage
						Optional, Required bool
					}
				}
			} `json:"resource_schemas"`
		} `json:"provider_schemas"`
	}
	if err := json.Unmarshal(text, &schemas); err != nil {
		return nil, fmt.Errorf("reading the providers' schemas: %w", err)
	}
	taggable := Taggable{autoscalingGroup: tagBlock}
	for address, provider := range schemas.Providers {
		for resourceType, schema := range provider.Resources {
			names := arguments[path.Base(address)]
			found := slices.IndexFunc(names, func(name string) bool {
				attribute := schema.Block.Attributes[name]
				return string(attribute.Type) == `["map","string"]` && (attribute.Optional || attribute.Required)
			})
			if found >= 0 {
				taggable[resourceType] = names[found]
			}
		}
	}
	delete(taggable, "google_cloud_identity_group") // Its labels choose the kind of group.
	return taggable, nil
}
