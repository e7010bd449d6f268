// Package review says what a change would do or has done, across any number of plans, for the people who review it.
package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/format/plaintext"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// Report is about one change. Its Title and Note are loam's own words, and all in its entries may be anybody's.
type Report struct {
	Title   string  `json:"-"`
	Note    string  `json:"note,omitempty"`
	Entries []Entry `json:"entries"`
}

// State is how far a plan has come.
type State string

// The states, beginning with what a reviewer has to see first.
const (
	Failed   State = "failed"
	Canceled State = "canceled"
	// Waiting is for a person's approval or override.
	Waiting State = "waiting"
	// Changed is a finished plan that would change something, if only an output.
	Changed   State = "changed"
	Applied   State = "applied"
	Pending   State = "pending"
	Skipped   State = "skipped"
	Unchanged State = "unchanged"
)

var states = []State{Failed, Canceled, Waiting, Changed, Applied, Pending, Skipped, Unchanged}

// Entry is one workspace, one deployment of a Stack, or one object.
type Entry struct {
	Name  string `json:"name"`
	URL   string `json:"url,omitempty"`
	State State  `json:"state"`
	// Message says why it failed or was skipped, or what a reader must know beside the plan.
	Message string `json:"message,omitempty"`

	Counts Counts `json:"counts,omitempty"`
	// Resources begins with what is destroyed, and may leave some out.
	Resources []Resource `json:"resources,omitempty"`
	Diff      string     `json:"diff,omitempty"`

	Cost *Cost `json:"cost,omitempty"`
	// Findings begins with what blocks, and has some of the FindingCount.
	Findings     []Finding `json:"findings,omitempty"`
	FindingCount int       `json:"findingCount,omitempty"`
}

// Cost is for a month.
type Cost struct {
	Currency string  `json:"currency"`
	Before   float64 `json:"before"`
	After    float64 `json:"after"`
	// Unpriced counts the resources that the sums leave out.
	Unpriced int `json:"unpriced,omitempty"`
}

func (c *Cost) String() string {
	if c == nil {
		return ""
	}
	text := fmt.Sprintf("%+.2f %s a month", c.After-c.Before, letters(c.Currency))
	if c.Unpriced > 0 {
		text += fmt.Sprintf(", and %d not priced", c.Unpriced)
	}
	return text
}

func letters(text string) string {
	return fmt.Sprintf("%.8s", strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < 'A' || r > 'Z' }), ""))
}

// Finding is what a check has found.
type Finding struct {
	Check     string         `json:"check"`
	PolicySet string         `json:"policySet,omitempty"`
	Mandatory bool           `json:"mandatory,omitempty"`
	Rule      string         `json:"rule,omitempty"`
	Severity  check.Severity `json:"severity,omitempty"`
	Resource  string         `json:"resource,omitempty"`
	Message   string         `json:"message"`
}

func (f Finding) String() string {
	enforcement := "advisory"
	if f.Mandatory {
		enforcement = "mandatory"
	}
	words := strings.Fields(fmt.Sprintf("%s %s %s %s %s", enforcement, f.Check, f.Severity, f.Rule, f.Resource))
	return strings.Join(words, " ") + ": " + f.Message
}

// Count returns how many entries are in one of the states.
func (r Report) Count(among ...State) (n int) {
	for _, entry := range r.Entries {
		if slices.Contains(among, entry.State) {
			n++
		}
	}
	return n
}

// Summary adds up the entries in one line. It has nothing that anybody has written, so everybody may see it.
func (r Report) Summary() string {
	var parts []string
	total := Counts{}
	for _, entry := range r.Entries {
		total.Add(entry.Counts)
	}
	for _, state := range states {
		if n := r.Count(state); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", state))
		}
	}
	switch {
	case len(parts) == 0:
		return "Nothing is affected"
	case len(total) == 0:
		return strings.Join(parts, ", ")
	}
	return strings.Join(parts, ", ") + ": " + total.String()
}

// Summary is like the report's.
func (e Entry) Summary() string {
	if len(e.Counts) == 0 {
		return string(e.State)
	}
	return string(e.State) + ": " + e.Counts.String()
}

// cost is nil unless all estimates have one currency.
func (r Report) cost() (total *Cost) {
	for _, entry := range r.Entries {
		switch c := entry.Cost; {
		case c == nil:
		case total == nil:
			total = new(*c)
		case total.Currency != c.Currency:
			return nil
		default:
			total.Before, total.After, total.Unpriced = total.Before+c.Before, total.After+c.After, total.Unpriced+c.Unpriced
		}
	}
	return total
}

// WithoutDetails leaves the names, the states and the counts.
func (r Report) WithoutDetails() Report {
	entries := make([]Entry, len(r.Entries))
	for i, e := range r.Entries {
		entries[i] = Entry{Name: e.Name, URL: e.URL, State: e.State, Counts: e.Counts}
	}
	r.Entries = entries
	return r
}

// Sorted puts first what would lose something, and then what has failed.
func (r Report) Sorted() Report {
	r.Entries = slices.SortedStableFunc(slices.Values(r.Entries), func(a, b Entry) int {
		byState := slices.Index(states, a.State) - slices.Index(states, b.State)
		return cmp.Or(b.Counts.Losses()-a.Counts.Losses(), byState, cmp.Compare(a.Name, b.Name))
	})
	return r
}

// remarks is all of an entry's details but its diff.
func (e Entry) remarks() string {
	var lines []string
	for _, resource := range e.Resources {
		if resource.Action.Loses() {
			lines = append(lines, fmt.Sprintf("%-8s %s", resource.Action, resource.Address))
		}
	}
	if more := e.Counts.Losses() - len(lines); more > 0 && len(lines) > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more to destroy, replace or forget", more))
	}
	if e.Message != "" {
		lines = append(lines, strings.TrimSpace(e.Message))
	}
	for _, finding := range e.Findings {
		lines = append(lines, finding.String())
	}
	if more := e.FindingCount - len(e.Findings); more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more findings", more))
	}
	return plaintext.Clean(strings.Join(lines, "\n"))
}

// Text is for a terminal, where the end is what stays in sight.
func (r Report) Text() string {
	var text strings.Builder
	for _, entry := range r.Sorted().Entries {
		fmt.Fprintf(&text, "%s: %s\n", plaintext.Line(entry.Name), entry.Summary())
		for _, part := range []string{plaintext.Line(entry.URL), entry.remarks(), entry.Cost.String(), plaintext.Clean(entry.Diff)} {
			for line := range strings.Lines(strings.TrimRight(part, "\n")) {
				text.WriteString(strings.TrimRight("  "+line, " \n") + "\n")
			}
		}
		text.WriteString("\n")
	}
	for _, line := range []string{r.Note, r.Summary(), r.cost().String()} {
		if line != "" {
			text.WriteString(line + "\n")
		}
	}
	return text.String()
}
