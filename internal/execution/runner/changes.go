package runner

import (
	"context"
	"encoding/json"
	"fmt"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

func (r *Run) showPlan(ctx context.Context) (loamapi.Changes, error) {
	text, err := r.capture(ctx, r.dir.planJSON(), "show", "-no-color", "-json", r.dir.plan())
	if err != nil {
		return loamapi.Changes{}, err
	}
	return countChanges(text)
}

func countChanges(planJSON []byte) (loamapi.Changes, error) {
	// The values of resources, which are nearly all of a plan, are left undecoded.
	var plan struct {
		ResourceChanges []struct {
			PreviousAddress string              `json:"previous_address"`
			Deposed         string              `json:"deposed"`
			Mode            tfjson.ResourceMode `json:"mode"`
			Change          struct {
				Actions   tfjson.Actions `json:"actions"`
				Importing *struct{}      `json:"importing"`
			} `json:"change"`
		} `json:"resource_changes"`
	}
	if err := json.Unmarshal(planJSON, &plan); err != nil {
		return loamapi.Changes{}, fmt.Errorf("reading the plan's JSON: %w", err)
	}
	var changes loamapi.Changes
	for _, resource := range plan.ResourceChanges {
		if resource.Mode != tfjson.ManagedResourceMode {
			continue
		}
		if resource.Change.Importing != nil {
			changes.Import++
		}
		if resource.PreviousAddress != "" && resource.Deposed == "" {
			changes.Move++
		}
		for _, action := range resource.Change.Actions {
			if action == tfjson.ActionForget {
				changes.Forget++
			}
			countAction(&changes, string(action))
		}
	}
	return changes, nil
}

// countAction counts the actions that an apply reports resource by resource.
func countAction(c *loamapi.Changes, action string) {
	switch tfjson.Action(action) {
	case tfjson.ActionCreate:
		c.Add++
	case tfjson.ActionUpdate:
		c.Change++
	case tfjson.ActionDelete:
		c.Destroy++
	}
}
