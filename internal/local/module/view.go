package module

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/format/tffile"
)

// Output is a value of the root module's. A sensitive one is null unless it was asked for.
type Output struct {
	Sensitive bool            `json:"sensitive"`
	Type      json.RawMessage `json:"type"`
	Value     json.RawMessage `json:"value"`
}

// OutputsIn returns the outputs in a state, which may be empty.
func OutputsIn(state []byte, withSensitive bool) (map[string]Output, error) {
	outputs := map[string]Output{}
	if len(state) == 0 {
		return outputs, nil
	}
	file, err := tffile.ParseState(state)
	if err != nil {
		return nil, err
	}
	for name, output := range file.Outputs {
		if output.Sensitive && !withSensitive {
			output.Value = nil
		}
		outputs[name] = Output{output.Sensitive, output.Type, output.Value}
	}
	return outputs, nil
}

// document is JSON whose shape a provider decides.
type document = any

// markedValue is a value with the engine's marks of what is sensitive in it.
type markedValue struct {
	value *document
	marks document
}

func (s *Session) redact(values []markedValue) {
	r := tffile.Redactor{Holds: func(text string) bool { return s.run.Mask(text) != text }}
	for _, v := range values {
		r.Learn(*v.value, v.marks)
	}
	for _, v := range values {
		*v.value = r.Hide(*v.value, v.marks)
	}
}

// Resource is one instance in the state.
type Resource struct {
	Address   string          `json:"address"`
	Mode      string          `json:"mode"`
	Type      string          `json:"type"`
	Name      string          `json:"name"`
	Index     json.RawMessage `json:"index,omitempty"`
	Provider  string          `json:"provider_name"`
	Tainted   bool            `json:"tainted,omitempty"`
	Deposed   string          `json:"deposed_key,omitempty"`
	Values    document        `json:"values"`
	Sensitive document        `json:"sensitive_values"`
}

type stateModule struct {
	Resources []*Resource   `json:"resources"`
	Children  []stateModule `json:"child_modules"`
}

// Resources returns the instances in the state, by address.
func (s *Session) Resources(ctx context.Context, withSensitive bool) (map[string]*Resource, error) {
	resources := map[string]*Resource{}
	if err := s.Init(ctx); err != nil || len(s.state) == 0 {
		return resources, err
	}
	text, err := s.run.ShowState(ctx)
	if err != nil {
		return nil, err
	}
	var shown struct {
		Values struct {
			Root stateModule `json:"root_module"`
		} `json:"values"`
	}
	if err := tffile.Decode(text, &shown); err != nil {
		return nil, fmt.Errorf("reading the state's JSON: %w", err)
	}
	var marked []markedValue
	for modules := []stateModule{shown.Values.Root}; len(modules) > 0; modules = append(modules[1:], modules[0].Children...) {
		for _, r := range modules[0].Resources {
			resources[strings.TrimSpace(r.Address+" "+r.Deposed)] = r
			marked = append(marked, markedValue{&r.Values, r.Sensitive})
		}
	}
	if !withSensitive {
		s.redact(marked)
	}
	return resources, nil
}

// PlanText returns the plan as the engine shows it to a person.
func (s *Session) PlanText(ctx context.Context) (string, error) { return s.run.PlanText(ctx) }

// PlanJSON returns the engine's JSON of the plan. Without sensitive values it has only the changes, in
// which the engine marks them; its other parts repeat them unmarked.
func (s *Session) PlanJSON(withSensitive bool) (json.RawMessage, error) {
	text, err := os.ReadFile(s.plan.JSONFile)
	if err != nil || withSensitive {
		return text, err
	}
	type object = map[string]document
	var plan struct {
		Format    string            `json:"format_version"`
		Engine    string            `json:"terraform_version"`
		Resources []object          `json:"resource_changes"`
		Drift     []object          `json:"resource_drift,omitempty"`
		Outputs   map[string]object `json:"output_changes,omitempty"`
	}
	plan.Resources = []object{}
	if err := tffile.Decode(text, &plan); err != nil {
		return nil, fmt.Errorf("reading the plan's JSON: %w", err)
	}
	changes := slices.Collect(maps.Values(plan.Outputs))
	for _, resource := range slices.Concat(plan.Resources, plan.Drift) {
		if change, is := resource["change"].(object); is {
			changes = append(changes, change)
		}
	}
	var marked []markedValue
	for _, change := range changes {
		delete(change, "generated_config")
		for _, side := range []string{"before", "after"} {
			value := change[side]
			change[side], marked = &value, append(marked, markedValue{&value, change[side+"_sensitive"]})
		}
	}
	s.redact(marked)
	return json.Marshal(plan)
}
