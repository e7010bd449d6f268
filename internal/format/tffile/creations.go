package tffile

import (
	"io"
	"slices"

	"github.com/go-json-experiment/json"
)

// PlannedCreations streams a plan's JSON, and maps each address that it creates to whether that replaces an object.
func PlannedCreations(stream io.Reader) (replaces map[string]bool, err error) {
	type change struct {
		Address string `json:"address"`
		Change  struct {
			Actions []string `json:"actions"`
		} `json:"change"`
	}
	var plan struct {
		Changes []change `json:"resource_changes"`
	}
	if err := json.UnmarshalRead(stream, &plan, asEngines); err != nil {
		return nil, err
	}
	replaces = map[string]bool{}
	for _, resource := range plan.Changes {
		if slices.Contains(resource.Change.Actions, "create") {
			replaces[resource.Address] = len(resource.Change.Actions) > 1
		}
	}
	return replaces, nil
}
