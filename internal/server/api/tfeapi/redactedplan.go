package tfeapi

import (
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/control/runs"
)

// redactedPlan is what the CLIs render when they show a saved plan.
type redactedPlan struct {
	PlanFormat         string                            `json:"plan_format_version"`
	ResourceChanges    []tffile.ResourceChange           `json:"resource_changes"`
	ResourceDrift      []tffile.ResourceChange           `json:"resource_drift"`
	OutputChanges      map[string]*tffile.ValueChange    `json:"output_changes"`
	RelevantAttributes []tffile.RelevantAttribute        `json:"relevant_attributes"`
	ProviderFormat     string                            `json:"provider_format_version"`
	ProviderSchemas    map[string]*tfjson.ProviderSchema `json:"provider_schemas"`
}

func getRedactedPlan(c *door.Call) error {
	plan, err := runs.RedactedPlan(c.Context(), c.Service, c.Caller, c.PathValue("id"))
	if err != nil {
		return err
	}
	return c.WriteJSON(redactedPlan{
		PlanFormat: plan.FormatVersion, ResourceChanges: plan.ResourceChanges, ResourceDrift: plan.ResourceDrift,
		OutputChanges: plan.OutputChanges, RelevantAttributes: plan.RelevantAttributes,
		ProviderFormat: "1.0", ProviderSchemas: schemasOf(slices.Concat(plan.ResourceChanges, plan.ResourceDrift)),
	})
}

// schemasOf spares each plan the megabytes of its providers' schemas. It calls every attribute dynamic,
// so a CLI takes its shape from the value, and shows a nested block as a list of objects.
func schemasOf(resources []tffile.ResourceChange) map[string]*tfjson.ProviderSchema {
	providers := map[string]*tfjson.ProviderSchema{}
	for _, resource := range resources {
		if providers[resource.ProviderName] == nil {
			types := map[string]*tfjson.Schema{}
			providers[resource.ProviderName] = &tfjson.ProviderSchema{ResourceSchemas: types, DataSourceSchemas: types}
		}
		types := providers[resource.ProviderName].ResourceSchemas
		if types[resource.Type] == nil {
			types[resource.Type] = &tfjson.Schema{Block: &tfjson.SchemaBlock{Attributes: map[string]*tfjson.SchemaAttribute{}}}
		}
		for _, value := range []any{resource.Change.Before, resource.Change.After, resource.Change.AfterUnknown} {
			object, _ := value.(map[string]any)
			for name := range object {
				types[resource.Type].Block.Attributes[name] = &tfjson.SchemaAttribute{AttributeType: cty.DynamicPseudoType}
			}
		}
	}
	return providers
}
