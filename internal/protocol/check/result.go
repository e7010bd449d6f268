package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Kind is one of the checks.
type Kind string

// The checks, in the order in which a report lists them.
const (
	KindSources  Kind = "sources"
	KindLint     Kind = "lint"
	KindSecurity Kind = "security"
	KindTags     Kind = "tags"
	KindCost     Kind = "cost"
	KindPolicy   Kind = "policy"
)

// Severity is how much a finding matters.
type Severity string

// The severities, least first. A finding of Info fails nothing.
const (
	Info     Severity = "INFO"
	Low      Severity = "LOW"
	Medium   Severity = "MEDIUM"
	High     Severity = "HIGH"
	Critical Severity = "CRITICAL"
)

func (s Severity) rank() int {
	return slices.Index([]Severity{Info, Low, Medium, High, Critical}, Severity(strings.ToUpper(string(s))))
}

// AtLeast tells whether s reaches the floor. Everything reaches an empty one.
func (s Severity) AtLeast(floor Severity) bool { return s.rank() >= floor.rank() }

// Finding is one thing that a check has to say.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Resource is an address, when the finding is about one resource.
	Resource string `json:"resource,omitempty"`
	// File is a path from the top of the configuration, with slashes.
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	// Link leads to the rule's documentation.
	Link string `json:"link,omitempty"`
}

// Place returns "file:line", or as much of it as is known.
func (f Finding) Place() string {
	if f.Line == 0 {
		return f.File
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

// Status is how a check ended.
type Status string

const (
	// Passed means that the check ran and found nothing above Info.
	Passed Status = "passed"
	// Failed means that the check ran and found something.
	Failed Status = "failed"
	// Errored means that the check could not run.
	Errored Status = "errored"
	// Skipped means that the check has nothing to say about this kind of plan.
	Skipped Status = "skipped"
)

// Result is what one check, or one decision of a policy, came to.
type Result struct {
	Check Kind `json:"check"`
	// Set is the policy set that asked for the check. It is empty for a module's own.
	Set string `json:"set,omitempty"`
	// Name is the policy's name, or the program that did the work.
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	// Query is a policy's decision.
	Query       string      `json:"query,omitempty"`
	Enforcement Enforcement `json:"enforcement"`
	Status      Status      `json:"status"`
	// Reason says why the check is Errored or Skipped.
	Reason   string    `json:"reason,omitempty"`
	Findings []Finding `json:"findings"`
	// Omitted counts the findings beyond MaxFindings.
	Omitted int `json:"omitted,omitempty"`
	// Cost is the cost check's estimate.
	Cost *Estimate `json:"cost,omitempty"`
}

// MaxFindings is the most findings that a result keeps. It keeps the gravest.
const MaxFindings = 1000

// Conclude returns the result with what the check found, or with the error that stopped it.
func (r Result) Conclude(findings []Finding, err error) Result {
	r.Enforcement, r.Status = r.Enforcement.OrDefault(), Passed
	r.Findings = append([]Finding{}, findings...)
	slices.SortStableFunc(r.Findings, compareFindings)
	r.Findings = slices.Compact(r.Findings)
	if len(r.Findings) > MaxFindings {
		r.Findings, r.Omitted = r.Findings[:MaxFindings], len(r.Findings)-MaxFindings
	}
	if err != nil {
		r.Status, r.Reason = Errored, err.Error()
	} else if len(r.Findings) > 0 && r.Findings[0].Severity != Info {
		r.Status = Failed
	}
	return r
}

// Skip returns the result of a check that was not run.
func (r Result) Skip(reason string) Result {
	r = r.Conclude(nil, nil)
	r.Status, r.Reason = Skipped, reason
	return r
}

func compareFindings(a, b Finding) int {
	return cmp.Or(b.Severity.rank()-a.Severity.rank(), strings.Compare(a.File, b.File), a.Line-b.Line,
		strings.Compare(a.Rule, b.Rule), strings.Compare(a.Resource, b.Resource), strings.Compare(a.Message, b.Message))
}

// OK tells whether the check passed or had nothing to check.
func (r Result) OK() bool { return r.Status == Passed || r.Status == Skipped }

// Blocks tells whether the result stops the run.
func (r Result) Blocks() bool { return !r.OK() && r.Enforcement != Advisory }

// Title names the check for a person: "security", or "policy no-open-ingress".
func (r Result) Title() string {
	if r.Check == KindPolicy && r.Name != "" {
		return "policy " + r.Name
	}
	return string(r.Check)
}
