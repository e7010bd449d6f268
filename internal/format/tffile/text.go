package tffile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// wording is how the engines introduce each action.
var wording = map[string]struct{ sign, fate string }{
	"create":  {"+", "will be created"},
	"update":  {"~", "will be updated in-place"},
	"replace": {"-/+", "must be replaced"},
	"destroy": {"-", "will be destroyed"},
	"forget":  {".", "will be removed from the state, and not destroyed"},
	"read":    {"<=", "will be read during apply"},
	"import":  {"", "will be imported"},
	"move":    {"", "will be moved"},
	"drift":   {"~", "has changed outside of the engine"},
}

// ResourcesText describes a redacted plan's drift and its changes to resources, much as an engine does.
func (p *Plan) ResourcesText() string {
	var text strings.Builder
	for _, resource := range p.ResourceDrift {
		if resource.Change.Action() != "" {
			resource.write(&text, "drift")
		}
	}
	for _, resource := range p.ResourceChanges {
		if action := resource.Action(); action != "" {
			resource.write(&text, action)
		}
	}
	return text.String()
}

func (c ResourceChange) write(text *strings.Builder, action string) {
	fmt.Fprintf(text, "  # %s %s\n", c.Address, wording[action].fate)
	if c.Deposed != "" {
		fmt.Fprintf(text, "  # (deposed object %s)\n", c.Deposed)
	}
	if c.PreviousAddress != "" {
		fmt.Fprintf(text, "  # (moved from %s)\n", c.PreviousAddress)
	}
	if c.Change.Importing != nil {
		fmt.Fprintf(text, "  # (imported from %q)\n", c.Change.Importing.ID)
	}
	block := "resource"
	if c.Mode == "data" {
		block = "data"
	}
	fmt.Fprintf(text, "%3s %s %q %q {\n", wording[action].sign, block, c.Type, c.Name)
	for _, d := range c.Change.Differences().Changed {
		d.write(text, "      ", d.Path)
	}
	text.WriteString("    }\n\n")
}

// OutputsText describes a redacted plan's changes to outputs. It is empty if there are none.
func (p *Plan) OutputsText() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(p.OutputChanges)) {
		if change := p.OutputChanges[name]; change.Action() != "" {
			for _, d := range change.Differences().Changed {
				d.write(&text, "  ", strings.TrimSpace(name+" "+d.Path))
			}
		}
	}
	if text.Len() == 0 {
		return ""
	}
	return "Changes to Outputs:\n" + text.String()
}

func (d Difference) write(text *strings.Builder, indent, name string) {
	var line string
	switch {
	case d.Before == nil:
		line = fmt.Sprintf("+ %s = %s", name, d.After.Text)
	case d.After == nil:
		line = fmt.Sprintf("- %s = %s -> null", name, d.Before.Text)
	default:
		line = fmt.Sprintf("~ %s = %s -> %s", name, d.Before.Text, d.After.Text)
	}
	if d.Forces {
		line += " # forces replacement"
	}
	// No line of a value may pass for one of the plan's own.
	text.WriteString(indent + strings.ReplaceAll(line, "\n", "\n"+indent+"    ") + "\n")
}
