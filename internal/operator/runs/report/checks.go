package report

import (
	"context"
	"fmt"
	"strings"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/plaintext"
	"github.com/loam-iac/loam/internal/protocol/review"
)

// readChecks fills in the findings and the cost.
func (m *maker) readChecks(ctx context.Context, parts []Part) {
	var text strings.Builder
	found := m.gatherer()
	for _, part := range parts {
		if part.Spent {
			continue
		}
		checks, err := m.TFE.Checks(ctx, part.Run)
		if m.lacks("the checks of "+part.RunID, err) {
			continue
		}
		found.AddFindings(part.Component, checks.Results)
		if checks.Cost != nil {
			found.AddCost(checks.Cost, checks.Unpriced)
		}
		if len(checks.Results) == 0 || text.Len() > longestChecks {
			continue
		}
		if part.Component != "" {
			fmt.Fprintf(&text, "In %s:\n", plaintext.Line(part.Component))
		}
		_ = checks.WriteText(&text) // A strings.Builder does not fail.
	}
	m.showChecks(found.Entry())
	m.keep(v1alpha2.ReportKeyChecks, review.Cut(plaintext.Clean(text.String()), longestChecks))
}

func (m *maker) showChecks(found review.Entry) {
	m.report.FindingCount = int32(found.FindingCount)
	for _, f := range found.Findings {
		m.report.Findings = append(m.report.Findings, v1alpha2.Finding{
			Check: f.Check, PolicySet: f.PolicySet, Mandatory: f.Mandatory, Rule: f.Rule, Severity: string(f.Severity),
			Resource: f.Resource, Message: f.Message,
		})
	}
	if c := found.Cost; c != nil {
		m.report.Cost = &v1alpha2.Cost{
			Currency: c.Currency, Unpriced: int32(c.Unpriced),
			Before: fmt.Sprintf("%.2f", c.Before), After: fmt.Sprintf("%.2f", c.After), Delta: fmt.Sprintf("%+.2f", c.After-c.Before),
		}
	}
}
