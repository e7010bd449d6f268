package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Diagnostic is an error or a warning about a Stack's files.
type Diagnostic struct {
	Warning bool   `json:"warning,omitempty"`
	Summary string `json:"summary"`
	Detail  string `json:"detail"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	// Text is all of that for a person, with the lines of the file.
	Text string `json:"text"`
}

// Error is all that is wrong with a Stack.
type Error struct {
	Diagnostics []Diagnostic
	// Missing are the nested Stacks that have to be fetched before it can be read.
	Missing []Source
}

func (e *Error) Error() string {
	var texts []string
	for _, d := range e.Diagnostics {
		if !d.Warning {
			texts = append(texts, d.Text)
		}
	}
	return strings.TrimPrefix(strings.Join(texts, "\n\n"), "Error: ")
}

func (s *Stack) errorOf(diags hcl.Diagnostics) error {
	if !diags.HasErrors() {
		return nil
	}
	return &Error{Diagnostics: s.describe(diags), Missing: s.missing}
}

// Each diagnostic quotes its line, which may be as long as the file.
const (
	maxDiagnostics    = 100
	longestDiagnostic = 8 << 10
)

// describe sorts by place and leaves out repeats, which every instance and deployment would add.
func (s *Stack) describe(diags hcl.Diagnostics) []Diagnostic {
	var described []Diagnostic
	seen := map[Diagnostic]bool{}
	errorsFirst := slices.SortedStableFunc(slices.Values(diags), func(a, b *hcl.Diagnostic) int {
		return cmp.Compare(a.Severity, b.Severity)
	})
	for _, diag := range errorsFirst {
		if len(described) == maxDiagnostics {
			break
		}
		d := Diagnostic{Warning: diag.Severity == hcl.DiagWarning, Summary: diag.Summary, Detail: diag.Detail}
		if diag.Subject != nil {
			d.File, d.Line = diag.Subject.Filename, diag.Subject.Start.Line
		}
		if seen[d] {
			continue
		}
		seen[d] = true
		// Without its expression the writer prints no values, some of which are secret.
		bare := hcl.Diagnostic{Severity: diag.Severity, Summary: diag.Summary, Detail: diag.Detail, Subject: diag.Subject}
		var text strings.Builder
		_ = hcl.NewDiagnosticTextWriter(&text, s.parsed, 0, false).WriteDiagnostic(&bare) // A Builder does not fail.
		if d.Text = strings.TrimSpace(text.String()); len(d.Text) > longestDiagnostic {
			// The place comes before the lines, and the reason after them.
			d.Text = strings.ToValidUTF8(d.Text[:longestDiagnostic/2]+"…"+d.Text[len(d.Text)-longestDiagnostic/2:], "")
		}
		described = append(described, d)
	}
	slices.SortStableFunc(described, func(a, b Diagnostic) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return described
}

func problem(at *hcl.Range, summary, format string, args ...any) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Subject: at, Summary: summary, Detail: fmt.Sprintf(format, args...)}
}

// refusal is a problem that comes alone.
func refusal(at *hcl.Range, summary, format string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{problem(at, summary, format, args...)}
}

func warning(at *hcl.Range, summary, format string, args ...any) *hcl.Diagnostic {
	diag := problem(at, summary, format, args...)
	diag.Severity = hcl.DiagWarning
	return diag
}

type fatalError struct{}

// fatal marks errors after which nothing more can be checked.
func fatal(diags ...*hcl.Diagnostic) hcl.Diagnostics {
	for _, diag := range diags {
		diag.Extra = fatalError{}
	}
	return diags
}

func isFatal(diag *hcl.Diagnostic) bool {
	_, is := diag.Extra.(fatalError)
	return is
}

// choices ends a message about a name that does not exist.
func choices(names []string) string {
	if len(names) == 0 {
		return "There are none."
	}
	slices.Sort(names)
	if len(names) > 20 {
		names = append(names[:20:20], "…")
	}
	return "There are: " + strings.Join(names, ", ") + "."
}
