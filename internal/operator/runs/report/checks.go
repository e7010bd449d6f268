package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/plaintext"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// readChecks fills in the findings and the cost.
func (m *maker) readChecks(ctx context.Context, parts []Part) {
	var text strings.Builder
	var costs []tfeclient.Checks
	for _, part := range parts {
		if part.Spent {
			continue
		}
		checks, err := m.TFE.Checks(ctx, part.Run)
		if m.lacks("the checks of "+part.RunID, err) {
			continue
		}
		for _, result := range checks.Results {
			m.addFindings(part.Component, result)
		}
		if checks.Cost != nil {
			costs = append(costs, tfeclient.Checks{Cost: checks.Cost, Unpriced: checks.Unpriced})
		}
		if len(checks.Results) == 0 || text.Len() > longestChecks {
			continue
		}
		if part.Component != "" {
			fmt.Fprintf(&text, "In %s:\n", plaintext.Line(part.Component))
		}
		_ = checks.WriteText(&text) // A strings.Builder does not fail.
	}
	m.report.Cost = total(costs)
	m.keep(v1alpha2.ReportKeyChecks, head(plaintext.Clean(text.String()), longestChecks))
}

func (m *maker) addFindings(component string, result check.Result) {
	found := result.Findings
	if result.Status == check.Errored {
		found = append([]check.Finding{{Message: "It could not run: " + result.Reason}}, found...)
	}
	m.report.FindingCount += int32(len(found) + result.Omitted)

	listed, all := m.subject.Listed/2, m.report.Findings
	for _, f := range found[:min(len(found), listed)] {
		all = append(all, v1alpha2.Finding{
			Check: line(result.Title(), longestName), PolicySet: line(result.Set, longestName),
			Mandatory: result.Blocks() && f.Severity != check.Info,
			Rule:      line(f.Rule, longestName), Severity: line(string(f.Severity), longestName),
			Resource: line(cmp.Or(addressIn(component, f.Resource), f.Place(), component), longestName), Message: line(f.Message, longestMessage),
		})
	}
	slices.SortStableFunc(all, func(a, b v1alpha2.Finding) int { return weight(b) - weight(a) })
	m.report.Findings = all[:min(len(all), listed)]
}

// weight puts mandatory findings first, and then the gravest.
func weight(f v1alpha2.Finding) int {
	severities := []check.Severity{check.Info, check.Low, check.Medium, check.High, check.Critical}
	w := slices.Index(severities, check.Severity(f.Severity))
	if f.Mandatory {
		w += len(severities) + 1
	}
	return w
}

// total adds up the components' estimates. One in another currency than the first counts as not priced.
func total(all []tfeclient.Checks) *v1alpha2.Cost {
	if len(all) == 0 {
		return nil
	}
	currency := all[0].Cost.Currency
	var before, after float64
	unpriced := 0
	for _, checks := range all {
		if checks.Cost.Currency != currency {
			unpriced += len(checks.Cost.Resources)
			continue
		}
		before += checks.Cost.Before
		after += checks.Cost.After
		unpriced += checks.Unpriced
	}
	return &v1alpha2.Cost{
		Currency: line(currency, longestName), Unpriced: int32(unpriced),
		Before: fmt.Sprintf("%.2f", before), After: fmt.Sprintf("%.2f", after), Delta: fmt.Sprintf("%+.2f", after-before),
	}
}
