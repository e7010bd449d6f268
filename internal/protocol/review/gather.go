package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/format/plaintext"
	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/protocol/work"
)

// Action is what a plan does to a resource.
type Action string

// The actions, beginning with those that lose something.
const (
	Destroy Action = "destroy"
	Replace Action = "replace"
	Forget  Action = "forget"
	Change  Action = "change"
	Add     Action = "add"
	Import  Action = "import"
	Move    Action = "move"
)

var actions = []Action{Destroy, Replace, Forget, Change, Add, Import, Move}

// Loses reports whether the resource is gone afterwards, or is no longer managed.
func (a Action) Loses() bool { return a == Destroy || a == Replace || a == Forget }

// Counts has no zeros. A replacement counts once.
type Counts map[Action]int

// Losses counts the actions that lose something.
func (c Counts) Losses() int { return c[Destroy] + c[Replace] + c[Forget] }

// Add adds other counts.
func (c Counts) Add(more Counts) {
	for action, count := range more {
		if count > 0 {
			c[action] += count
		}
	}
}

// AddChanges adds an engine's counts, in which a replacement is one to add and one to destroy.
func (c Counts) AddChanges(more loamapi.Changes) {
	c.Add(Counts{Add: more.Add, Change: more.Change, Destroy: more.Destroy, Import: more.Import, Move: more.Move, Forget: more.Forget})
}

func (c Counts) String() string {
	var parts []string
	for _, action := range actions {
		if c[action] > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", c[action], action))
		}
	}
	return strings.Join(parts, ", ")
}

// Resource is one that a plan acts on.
type Resource struct {
	Action  Action `json:"action"`
	Address string `json:"address"`
}

const (
	// longestChange keeps one resource from crowding the others out of the diff.
	longestChange  = 16 << 10
	longestAddress = 256
	longestMessage = 300

	// The parts of a diff that come after those of the actions. The others are data sources that are read, and drift.
	outputs Action = "outputs"
	others  Action = "others"
)

// Gatherer sums up plans and checks of any size in bounded memory: a run's, or those of a deployment's components.
// Each action has its own room, so that nothing is pushed out by what matters less.
type Gatherer struct {
	// Listed is the most resources to name, and twice the most findings. LongestDiff is in bytes.
	Listed, LongestDiff int

	entry     Entry
	resources map[Action][]Resource
	texts     map[Action]*strings.Builder
}

// AddPlan takes a whole plan that is redacted. The component is empty outside a Stack.
func (g *Gatherer) AddPlan(component string, plan *tffile.Plan) {
	for i := range plan.ResourceChanges {
		g.AddPiece(component, &tffile.Plan{ResourceChanges: plan.ResourceChanges[i : i+1]}, true)
	}
	for i := range plan.ResourceDrift {
		g.AddPiece(component, &tffile.Plan{ResourceDrift: plan.ResourceDrift[i : i+1]}, true)
	}
	g.AddPiece(component, &tffile.Plan{OutputChanges: plan.OutputChanges}, true)
}

// AddPiece takes one of the pieces that tffile.ScanPlan hands over.
func (g *Gatherer) AddPiece(component string, piece *tffile.Plan, whole bool) {
	if g.texts == nil {
		g.entry.Counts, g.resources, g.texts = Counts{}, map[Action][]Resource{}, map[Action]*strings.Builder{}
	}
	for _, resources := range [][]tffile.ResourceChange{piece.ResourceChanges, piece.ResourceDrift} {
		for i := range resources {
			resources[i].Address = addressIn(component, resources[i].Address)
			resources[i].PreviousAddress = addressIn(component, resources[i].PreviousAddress)
		}
	}
	section := others
	for _, resource := range piece.ResourceChanges {
		section = g.count(resource)
	}
	if len(piece.ResourceChanges)+len(piece.ResourceDrift) == 0 {
		section = outputs
	}
	if g.texts[section] == nil {
		g.texts[section] = &strings.Builder{}
	}
	if g.texts[section].Len() <= g.LongestDiff {
		g.texts[section].WriteString(Cut(plaintext.Clean(textOf(component, piece, whole)), longestChange))
	}
}

// count returns the section of the diff that the resource belongs to.
func (g *Gatherer) count(resource tffile.ResourceChange) Action {
	var done []Action
	switch action := resource.Change.Action(); action {
	case "create":
		done = append(done, Add)
	case "update":
		done = append(done, Change)
	case "destroy", "replace", "forget":
		done = append(done, Action(action))
	}
	if resource.Change.Importing != nil {
		done = append(done, Import)
	}
	if resource.PreviousAddress != "" {
		done = append(done, Move)
	}
	for _, action := range done {
		g.entry.Counts[action]++
		if len(g.resources[action]) < g.Listed {
			g.resources[action] = append(g.resources[action], Resource{action, line(resource.Address, longestAddress)})
		}
	}
	return append(done, others)[0]
}

func textOf(component string, piece *tffile.Plan, whole bool) string {
	if len(piece.ResourceChanges)+len(piece.ResourceDrift) > 0 {
		text := piece.ResourcesText()
		if text != "" && !whole {
			text = strings.TrimSuffix(text, "    }\n\n") + "      # (The values are too large to show.)\n    }\n\n"
		}
		return text
	}
	text := piece.OutputsText()
	switch {
	case !whole:
		text = "The outputs are too large to show.\n"
	case text == "":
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

// AddFindings takes the results of a run's checks.
func (g *Gatherer) AddFindings(component string, results []check.Result) {
	listed := g.Listed / 2
	for _, result := range results {
		found, all := result.Findings, g.entry.Findings
		if result.Status == check.Errored {
			found = append([]check.Finding{{Message: "It could not run: " + result.Reason}}, found...)
		}
		g.entry.FindingCount += len(found) + result.Omitted
		for _, f := range found[:min(len(found), listed)] {
			all = append(all, Finding{
				Check: line(result.Title(), longestAddress), PolicySet: line(result.Set, longestAddress),
				Mandatory: result.Blocks() && f.Severity != check.Info, Rule: line(f.Rule, longestAddress),
				Severity: check.Severity(line(string(f.Severity), longestAddress)), Message: line(f.Message, longestMessage),
				Resource: line(cmp.Or(addressIn(component, f.Resource), f.Place(), component), longestAddress),
			})
		}
		slices.SortStableFunc(all, func(a, b Finding) int { return b.weight() - a.weight() })
		g.entry.Findings = all[:min(len(all), listed)]
	}
}

// weight puts mandatory findings first, and then the gravest.
func (f Finding) weight() int {
	severities := []check.Severity{check.Info, check.Low, check.Medium, check.High, check.Critical}
	weight := slices.Index(severities, f.Severity)
	if f.Mandatory {
		weight += len(severities) + 1
	}
	return weight
}

// AddCost takes a run's estimate, with the number of resources that it has no price for. One in another currency than the
// first counts as not priced.
func (g *Gatherer) AddCost(estimate *check.Estimate, unpriced int) {
	currency := line(estimate.Currency, longestAddress)
	if g.entry.Cost == nil {
		g.entry.Cost = &Cost{Currency: currency}
	}
	if cost := g.entry.Cost; cost.Currency == currency {
		cost.Before, cost.After, cost.Unpriced = cost.Before+estimate.Before, cost.After+estimate.After, cost.Unpriced+unpriced
	} else {
		cost.Unpriced += len(estimate.Resources)
	}
}

// Entry returns what has been gathered, without a name or a state.
func (g *Gatherer) Entry() Entry {
	entry := g.entry
	var diff strings.Builder
	for _, section := range append(slices.Clone(actions), outputs, others) {
		entry.Resources = append(entry.Resources, g.resources[section]...)
		if text := g.texts[section]; text != nil && diff.Len() <= g.LongestDiff {
			diff.WriteString(text.String())
		}
	}
	entry.Resources = slices.Clip(entry.Resources[:min(len(entry.Resources), g.Listed)])
	entry.Diff = Cut(diff.String(), g.LongestDiff)
	return entry
}

func line(text string, limit int) string { return plaintext.Shorten(plaintext.Line(text), limit) }

// Cut returns the whole lines of a text that fit into limit bytes, and says so if those are not all.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	notice := fmt.Sprintf("\n(Cut at %d KiB. The server has the rest.)\n", limit>>10)
	text = text[:limit-len(notice)]
	return text[:strings.LastIndexByte(text, '\n')+1] + notice
}
