package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/protocol/check"
)

func TestAHugePlanFitsAndHidesNoDestruction(t *testing.T) {
	long := strings.Repeat("é\x1b", 300)
	m := &maker{subject: Subject{Listed: Listed}, report: &v1alpha2.RunReport{}, data: map[string]string{}}
	found := m.gatherer()
	add := func(address, action string) {
		change := &tffile.ValueChange{Actions: []string{action}, After: map[string]any{"text": long}}
		found.AddPiece("", &tffile.Plan{ResourceChanges: []tffile.ResourceChange{{Address: address, Change: change}}}, true)
	}
	noise := check.Finding{Rule: long, Severity: check.Critical, Resource: long, Message: long}
	for i := range 1000 {
		add(fmt.Sprint(long, i), "create")
		found.AddFindings("", []check.Result{{
			Check: check.KindPolicy, Name: long, Set: long, Enforcement: check.Advisory, Status: check.Failed, Findings: []check.Finding{noise},
		}})
	}
	add("database", "delete")
	found.AddFindings("", []check.Result{{Check: check.KindSecurity, Status: check.Errored, Reason: "no scanner"}})

	m.showChanges(found.Entry())
	m.showChecks(found.Entry())
	require.Equal(t, v1alpha2.ActionCounts{Add: 1000, Destroy: 1}, *m.report.Counts)
	require.Equal(t, v1alpha2.PlannedResource{Action: v1alpha2.ActionDestroy, Address: "database"}, m.report.Resources[0])
	require.Equal(t, v1alpha2.Finding{Check: "security", Mandatory: true, Message: "It could not run: no scanner"}, m.report.Findings[0])
	require.EqualValues(t, 1001, m.report.FindingCount)
	status, err := json.Marshal(m.report)
	require.NoError(t, err)
	require.Less(t, len(status), 24<<10)

	diff := m.data[v1alpha2.ReportKeyDiff]
	require.LessOrEqual(t, len(diff), longestDiff)
	require.True(t, strings.HasPrefix(diff, "  # database will be destroyed"))
	require.Contains(t, diff, "(Cut at 128 KiB.")
	require.NotContains(t, diff+string(status), "\x1b")
}
