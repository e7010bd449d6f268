package console

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/control/stacks"
)

// diffPageSize keeps a page light, however large the plan.
const diffPageSize = 100

// action is a kind of change, in the page's words.
type action struct{ Name, Sign string }

// actions are in the order of what can be lost by them.
var actions = []action{
	{"destroy", "−"}, {"replace", "±"}, {"forget", "."}, {"update", "~"}, {"create", "+"}, {"import", "←"}, {"move", "→"},
	{"read", "≤"}, {"drift", "≠"},
}

func actionNamed(name string) int {
	return slices.IndexFunc(actions, func(a action) bool { return a.Name == name })
}

// change is one resource or output in a diff.
type change struct {
	action
	rank    int
	Address string
	Notes   []string
	Open    bool
	values  *tffile.ValueChange
}

type actionCount struct {
	action
	Count int
}

type diff struct {
	Counts    []actionCount
	Total     int
	Resources paged[change]
	Outputs   []*change
	// Untracked are the secret variables on whose account every value is hidden.
	Untracked []string
}

var reasons = map[string]string{
	"replace_because_tainted": "it is tainted", "replace_by_request": "the run asks for it",
	"replace_by_triggers":               "replace_triggered_by has changed",
	"delete_because_no_resource_config": "no longer in the configuration",
	"delete_because_no_module":          "its module is no longer in the configuration",
	"delete_because_count_index":        "beyond the count", "delete_because_each_key": "its key is no longer in for_each",
	"delete_because_wrong_repetition": "count or for_each was added or removed",
	"delete_because_no_move_target":   "moved to an address that is not configured",
}

func changeOf(resource tffile.ResourceChange, rank int, prefix string) *change {
	c := &change{action: actions[rank], rank: rank, Address: strings.TrimPrefix(resource.Address, prefix), values: resource.Change}
	note := func(applies bool, text string) {
		if applies {
			c.Notes = append(c.Notes, text)
		}
	}
	note(reasons[resource.ActionReason] != "", reasons[resource.ActionReason])
	note(c.Name == "replace" && resource.Change.Actions[0] == "create", "the new one is created first")
	note(c.Name == "forget", "leaves the state, and is not destroyed")
	note(c.Name == "drift" && resource.Change.After != nil, "changed outside loam")
	note(c.Name == "drift" && resource.Change.After == nil, "deleted outside loam")
	note(resource.Deposed != "", "deposed object "+resource.Deposed)
	note(resource.PreviousAddress != "", "moved from "+strings.TrimPrefix(resource.PreviousAddress, prefix))
	if importing := resource.Change.Importing; importing != nil {
		note(true, "imported from "+importing.ID)
	}
	return c
}

// diffOf shows the page of a redacted plan that the request asks for.
func diffOf(r *request, plan *tffile.Plan, place stacks.Place) *diff {
	prefix := place.Kind().AddressPrefix
	var all []*change
	for _, resource := range plan.ResourceChanges {
		if rank := actionNamed(resource.Action()); rank >= 0 {
			all = append(all, changeOf(resource, rank, prefix))
		}
	}
	for _, resource := range plan.ResourceDrift {
		if resource.Change.Action() != "" {
			all = append(all, changeOf(resource, actionNamed("drift"), prefix))
		}
	}
	slices.SortStableFunc(all, func(a, b *change) int { return cmp.Compare(a.rank, b.rank) })
	d := &diff{Total: len(all), Untracked: plan.Untracked}
	for i, c := range all {
		if i == 0 || c.rank != all[i-1].rank {
			d.Counts = append(d.Counts, actionCount{action: c.action})
		}
		d.Counts[len(d.Counts)-1].Count++
	}
	wanted, search := r.query("action"), r.query("q")
	d.Resources = cut(r, diffPageSize, slices.DeleteFunc(all, func(c *change) bool {
		return (wanted != "" && c.Name != wanted) || !containsFold(c.Address, search)
	}))
	for i, c := range d.Resources.Items {
		c.Open = len(d.Resources.Items) <= 3 || (i < 10 && (c.Name == "replace" || c.Name == "update"))
	}
	for _, name := range slices.Sorted(maps.Keys(plan.OutputChanges)) {
		if values := plan.OutputChanges[name]; values.Action() != "" {
			d.Outputs = append(d.Outputs, &change{action: actions[actionNamed(values.Action())], Address: name, values: values})
		}
	}
	return d
}
