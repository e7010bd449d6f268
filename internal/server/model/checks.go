package model

import (
	"slices"
	"time"

	"github.com/loam-iac/loam/internal/protocol/check"
)

// RunChecks is what guards a run, and what that came to. Its id is the run's. A run under no policy set has none.
type RunChecks struct {
	ID string
	// StageID is the post-plan stage, in which the results are judged.
	StageID string
	// Guards are the sets as they were when an agent claimed the plan.
	Guards []Guard `store:"json"`
	// Results may quote the plan's values.
	Results   []check.Result `store:"json,sealed"`
	CreatedAt time.Time
	// EvaluatedAt is zero until the plan has finished.
	EvaluatedAt time.Time
}

// Guard is a policy set as one run gets it.
type Guard struct {
	PolicySetSettings
	SetID     string `json:"setID"`
	VersionID string `json:"versionID"`
}

// Override lets a run go on that its checks block. Its id is the run's.
type Override struct {
	ID        string
	Comment   string
	CreatedBy string
	CreatedAt time.Time
}

// Report returns the results of all sets.
func (c *RunChecks) Report() check.Report { return check.Report{Results: c.Results} }

// Of returns the results of one set.
func (c *RunChecks) Of(guard Guard) check.Report {
	return check.Report{Results: slices.DeleteFunc(slices.Clone(c.Results), func(r check.Result) bool { return r.Set != guard.Name })}
}

// Unanswered returns the name of a set that lacks a result for something that it asks, or "".
func (c *RunChecks) Unanswered() string {
	for _, guard := range c.Guards {
		results := c.Of(guard).Results
		lacks := func(kind check.Kind) bool {
			return !slices.ContainsFunc(results, func(r check.Result) bool { return r.Check == kind })
		}
		if len(results) == 0 || slices.ContainsFunc(guard.Checks.Kinds(), lacks) {
			return guard.Name
		}
	}
	return ""
}

// Overridable tells whether every set that blocks the run allows an override.
func (c *RunChecks) Overridable() bool {
	return !slices.ContainsFunc(c.Guards, func(guard Guard) bool { return !guard.Overridable && c.Of(guard).Blocked() })
}
