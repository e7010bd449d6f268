package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/control/stacks"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestDiffPutsWhatCanBeLostFirst(t *testing.T) {
	plan, err := tffile.ReadPlan(strings.NewReader(`{"format_version": "1.2",
		"resource_drift": [{"address": "a.gone", "change": {"actions": ["delete"], "before": {}}}],
		"resource_changes": [
			{"address": "a.new", "change": {"actions": ["create"]}},
			{"address": "a.same", "change": {"actions": ["no-op"]}},
			{"address": "a.swapped", "change": {"actions": ["create", "delete"]}},
			{"address": "a.old", "change": {"actions": ["delete"]}, "action_reason": "delete_because_count_index"}
		]}`))
	require.NoError(t, err)
	all := []string{
		"destroy a.old [beyond the count]", "replace a.swapped [the new one is created first]",
		"create a.new []", "drift a.gone [deleted outside loam]",
	}
	for query, want := range map[string][]string{"": all, "action=create": all[2:3], "q=SWAP": all[1:2]} {
		d := diffOf(requestOf(query), plan, stacks.Place{Workspace: &model.Workspace{ID: "ws-1"}})
		var rows []string
		for _, c := range d.Resources.Items {
			rows = append(rows, fmt.Sprint(c.Name, " ", c.Address, " ", c.Notes))
		}
		require.Equal(t, want, rows, query)
		require.Equal(t, len(all), d.Total, "a filter hides nothing from the count")
	}
}
