package tffile

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Plan is as much of a plan's JSON as loam reads. Until Redact it holds secrets.
type Plan struct {
	FormatVersion string `json:"format_version"`
	Variables     map[string]struct {
		Value any `json:"value"`
	} `json:"variables"`
	ResourceChanges    []ResourceChange        `json:"resource_changes"`
	ResourceDrift      []ResourceChange        `json:"resource_drift"`
	OutputChanges      map[string]*ValueChange `json:"output_changes"`
	RelevantAttributes []RelevantAttribute     `json:"relevant_attributes"`
	Configuration      struct {
		Root struct {
			Variables map[string]struct {
				Sensitive bool `json:"sensitive"`
			} `json:"variables"`
		} `json:"root_module"`
	} `json:"configuration"`
	Checks []struct {
		Address struct {
			Display string `json:"to_display"`
		} `json:"address"`
		Status string `json:"status"`
	} `json:"checks"`

	// Untracked are the secret variables that the engine did not know for such. Redact sets it.
	Untracked []string `json:"-"`
}

// RelevantAttribute is an attribute whose drift may have led to a change.
type RelevantAttribute struct {
	Resource  string          `json:"resource"`
	Attribute json.RawMessage `json:"attribute"`
}

// ResourceChange is what a plan does to one instance of a resource.
type ResourceChange struct {
	Address         string          `json:"address"`
	PreviousAddress string          `json:"previous_address,omitempty"`
	ModuleAddress   string          `json:"module_address,omitempty"`
	Mode            string          `json:"mode"`
	Type            string          `json:"type"`
	Name            string          `json:"name"`
	Index           json.RawMessage `json:"index,omitempty"`
	ProviderName    string          `json:"provider_name"`
	Deposed         string          `json:"deposed,omitempty"`
	Change          *ValueChange    `json:"change"`
	ActionReason    string          `json:"action_reason,omitempty"`
}

// ValueChange is a value before and after. The three masks have its shape, with true where they apply.
type ValueChange struct {
	Actions         []string `json:"actions"`
	Before          any      `json:"before"`
	After           any      `json:"after"`
	AfterUnknown    any      `json:"after_unknown,omitempty"`
	BeforeSensitive any      `json:"before_sensitive,omitempty"`
	AfterSensitive  any      `json:"after_sensitive,omitempty"`
	ReplacePaths    [][]any  `json:"replace_paths,omitempty"`
	Importing       *Import  `json:"importing,omitempty"`
	// GeneratedConfig is the block that the engine wrote for a resource that is imported without one.
	GeneratedConfig string `json:"generated_config,omitempty"`
}

// Import is the remote object that a change takes into the state.
type Import struct {
	ID string `json:"id"`
}

// Action names the change: create, update, replace, destroy, forget, read or import. It is empty for none.
func (c *ValueChange) Action() string {
	switch verbs := strings.Join(c.Actions, " "); {
	case len(c.Actions) > 1:
		return "replace"
	case verbs == "delete":
		return "destroy"
	case slices.Contains([]string{"create", "forget", "read"}, verbs):
		return verbs
	case verbs != "no-op":
		return "update" // An action that a later engine brings is still a change.
	case c.Importing != nil:
		return "import"
	}
	return ""
}

// Action is that of the change, or else move.
func (c ResourceChange) Action() string {
	if action := c.Change.Action(); action != "" || c.PreviousAddress == "" {
		return action
	}
	return "move"
}

// OnlyMarks tells whether an update changes nothing but which of the values count as sensitive. It must come before Redact.
func (c *ValueChange) OnlyMarks() bool {
	return c.Action() == "update" && reflect.DeepEqual(c.Before, c.After) && !reflect.DeepEqual(c.BeforeSensitive, c.AfterSensitive)
}

// ErrNotPlan is the error for JSON of another shape.
var ErrNotPlan = errors.New("the JSON is not in the shape of a plan")

// ReadPlan decodes a plan.
func ReadPlan(content io.Reader) (*Plan, error) {
	var plan Plan
	decoder := json.NewDecoder(content)
	decoder.UseNumber()
	err := decoder.Decode(&plan)
	_, badSyntax := errors.AsType[*json.SyntaxError](err)
	_, badShape := errors.AsType[*json.UnmarshalTypeError](err)
	cutOff := err == io.EOF || err == io.ErrUnexpectedEOF //nolint:errorlint // The decoder's own, and not a lost connection to the database.
	if badSyntax || badShape || cutOff || slices.Contains(plan.changes(), nil) {
		return nil, ErrNotPlan
	}
	return &plan, err
}

func (p *Plan) changes() []*ValueChange {
	changes := slices.Collect(maps.Values(p.OutputChanges))
	for _, resource := range slices.Concat(p.ResourceChanges, p.ResourceDrift) {
		changes = append(changes, resource.Change)
	}
	return changes
}
