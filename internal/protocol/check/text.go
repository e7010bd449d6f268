package check

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
)

// WriteText writes the report for a person.
func (r Report) WriteText(w io.Writer) error {
	var text strings.Builder
	counts := map[Status]int{}
	for _, result := range r.Results {
		counts[result.Status]++
		result.writeText(&text)
	}
	var tally []string
	for _, status := range []Status{Passed, Failed, Errored, Skipped} {
		if counts[status] > 0 {
			tally = append(tally, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	switch {
	case len(r.Results) == 0:
		text.WriteString("No checks are configured.\n")
	case r.Blocked():
		fmt.Fprintf(&text, "Checks: %s. A mandatory check blocks this plan.\n", strings.Join(tally, ", "))
	default:
		fmt.Fprintf(&text, "Checks: %s. Nothing blocks this plan.\n", strings.Join(tally, ", "))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (r Result) writeText(text *strings.Builder) {
	about := string(r.Enforcement)
	if r.Set != "" {
		about += ", from policy set " + r.Set
	}
	fmt.Fprintf(text, "%-7s  %s\n", strings.ToUpper(string(r.Status)), oneLine(r.Title()+" ("+about+")"))
	for line := range strings.Lines(r.Reason) {
		fmt.Fprintf(text, "  %s\n", oneLine(line))
	}
	for _, f := range r.Findings {
		fmt.Fprintf(text, "  %-8s  %s\n", f.Severity, oneLine(f.Rule+"  "+strings.TrimSpace(f.Resource+"  "+f.Place())))
		fmt.Fprintf(text, "            %s\n", oneLine(f.Message))
	}
	if r.Omitted > 0 {
		fmt.Fprintf(text, "  and %d more\n", r.Omitted)
	}
	if r.Cost != nil {
		for line := range strings.Lines(r.Cost.Text()) {
			text.WriteString("  " + line)
		}
	}
	text.WriteString("\n")
}

// Text returns the estimate as a table.
func (e *Estimate) Text() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s a month\t%9s\t%9s\n", e.Currency, "before", "after")
	for _, r := range e.Resources {
		if r.Pricing != Free {
			fmt.Fprintf(table, "%s\t%9s\t%9s\t%s\n", oneLine(r.Address), r.amount(r.Before), r.amount(r.After), oneLine(r.Note))
		}
	}
	fmt.Fprintf(table, "Total\t%9.2f\t%9.2f\t%+.2f; %d priced, %d free, %d by usage, %d not priced\n",
		e.Before, e.After, e.Delta, e.Count(Priced), e.Count(Free), e.Count(UsageBased), e.Count(Unpriced))
	_ = table.Flush() // A strings.Builder does not fail.
	return text.String()
}

func (r ResourceCost) amount(monthly *float64) string {
	switch {
	case monthly != nil:
		return fmt.Sprintf("%.2f", *monthly)
	case r.Pricing == UsageBased:
		return "by usage"
	}
	return "unknown"
}

// oneLine keeps text that came from a module or a policy from steering a terminal.
func oneLine(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text))
}
