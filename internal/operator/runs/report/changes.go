package report

import (
	"context"
	"errors"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/plaintext"
	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/work"
)

// longestChange keeps one resource from crowding the others out of the diff.
const longestChange = 16 << 10

// lasting tells whether an error would come again.
func lasting(err error) bool {
	return tfeclient.Refused(err) || errors.Is(err, tffile.ErrLargePart) || errors.Is(err, tffile.ErrNotPlan) || errors.Is(err, errNotOurs)
}

// readChanges fills in the counts, the resources and the diff, from the plans that are finished.
func (m *maker) readChanges(ctx context.Context, parts []Part) {
	var planned []Part
	var ids []string
	for _, part := range parts {
		if !part.Spent && part.Plan.Status == tfe.PlanFinished {
			planned, ids = append(planned, part), append(ids, part.Plan.ID)
		}
	}
	if len(planned) == 0 {
		return
	}
	basis := reconcile.Digest(ids)
	if basis == m.last.Basis && m.lastData != nil {
		m.report.Basis, m.report.Counts, m.report.Resources = basis, m.last.Counts, m.last.Resources
		m.keep(v1alpha2.ReportKeyDiff, m.lastData[v1alpha2.ReportKeyDiff])
		return
	}

	found := newChanges(m.subject.Listed)
	complete := len(parts) == len(m.subject.Parts)
	for _, part := range planned {
		if !part.Plan.HasChanges {
			continue
		}
		err := m.TFE.ScanPlan(ctx, part.Plan.ID, func(piece *tffile.Plan, whole bool) { found.add(part.Component, piece, whole) })
		if m.lacks("the resources of "+part.RunID, err) {
			complete = false
		}
	}
	// Counts that are too low would be taken at their word.
	if complete && !m.subject.Partial {
		m.report.Basis, m.report.Counts = basis, &found.counts
	}
	m.report.Resources = found.first()
	m.keep(v1alpha2.ReportKeyDiff, found.diff())
}

// changes gathers plans of any size in bounded memory. Each action has its own room, so that nothing is pushed out by
// what matters less.
type changes struct {
	listed    int
	counts    v1alpha2.ActionCounts
	resources map[v1alpha2.Action][]v1alpha2.PlannedResource
	texts     map[v1alpha2.Action]*strings.Builder
}

// The parts of a diff that come after those of the actions.
const (
	outputs v1alpha2.Action = "outputs"
	// others are data sources that are read, and drift.
	others v1alpha2.Action = "others"
)

func newChanges(listed int) *changes {
	return &changes{
		listed: listed, resources: map[v1alpha2.Action][]v1alpha2.PlannedResource{}, texts: map[v1alpha2.Action]*strings.Builder{},
	}
}

// add takes one of the pieces that tffile.ScanPlan hands over.
func (c *changes) add(component string, piece *tffile.Plan, whole bool) {
	for _, resources := range [][]tffile.ResourceChange{piece.ResourceChanges, piece.ResourceDrift} {
		for i := range resources {
			resources[i].Address = addressIn(component, resources[i].Address)
			resources[i].PreviousAddress = addressIn(component, resources[i].PreviousAddress)
		}
	}
	section := others
	for _, resource := range piece.ResourceChanges {
		actions := actionsOf(resource)
		for _, action := range actions {
			*c.counts.Of(action)++
			if len(c.resources[action]) < c.listed {
				c.resources[action] = append(c.resources[action], v1alpha2.PlannedResource{
					Action: action, Address: line(resource.Address, longestName),
				})
			}
		}
		if len(actions) > 0 {
			section = actions[0]
		}
	}

	text := piece.ResourcesText()
	switch {
	case len(piece.ResourceChanges)+len(piece.ResourceDrift) == 0:
		section, text = outputs, outputsText(component, piece, whole)
	case text != "" && !whole:
		text = strings.TrimSuffix(text, "    }\n\n") + "      # (The values are too large to show.)\n    }\n\n"
	}
	if c.texts[section] == nil {
		c.texts[section] = &strings.Builder{}
	}
	if c.texts[section].Len() <= longestDiff {
		c.texts[section].WriteString(head(plaintext.Clean(text), longestChange))
	}
}

func outputsText(component string, piece *tffile.Plan, whole bool) string {
	text := piece.OutputsText()
	if !whole {
		text = "The outputs are too large to show.\n"
	}
	if text == "" {
		return ""
	}
	if component != "" {
		text = "In " + plaintext.Line(component) + ": " + text
	}
	return text + "\n"
}

// addressIn puts a component's address in place of the module call that its generated root has.
func addressIn(component, address string) string {
	if component == "" || address == "" {
		return address
	}
	return component + "." + strings.TrimPrefix(address, work.ModulePrefix)
}

// actionsOf returns what a change does, beginning with what loses the most.
func actionsOf(resource tffile.ResourceChange) (actions []v1alpha2.Action) {
	switch action := resource.Change.Action(); action {
	case "create":
		actions = append(actions, v1alpha2.ActionAdd)
	case "update":
		actions = append(actions, v1alpha2.ActionChange)
	case "destroy", "replace", "forget":
		actions = append(actions, v1alpha2.Action(action))
	}
	if resource.Change.Importing != nil {
		actions = append(actions, v1alpha2.ActionImport)
	}
	if resource.PreviousAddress != "" {
		actions = append(actions, v1alpha2.ActionMove)
	}
	return actions
}

func (c *changes) first() (resources []v1alpha2.PlannedResource) {
	for _, action := range v1alpha2.Actions() {
		resources = append(resources, c.resources[action]...)
	}
	return slices.Clip(resources[:min(len(resources), c.listed)])
}

func (c *changes) diff() string {
	var text strings.Builder
	for _, section := range append(v1alpha2.Actions(), outputs, others) {
		if part := c.texts[section]; part != nil && text.Len() <= longestDiff {
			text.WriteString(part.String())
		}
	}
	return head(text.String(), longestDiff)
}
