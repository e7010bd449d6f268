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
	// PolicySets are the sets as they were when an agent claimed the plan.
	PolicySets []GivenPolicySet `store:"json"`
	// Results may quote the plan's values.
	Results   []check.Result `store:"json,sealed"`
	CreatedAt time.Time
	// EvaluatedAt is zero until the plan has finished.
	EvaluatedAt time.Time
}

// GivenPolicySet is a policy set as one run gets it.
type GivenPolicySet struct {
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
func (c *RunChecks) Of(set GivenPolicySet) check.Report {
	return check.Report{Results: slices.DeleteFunc(slices.Clone(c.Results), func(r check.Result) bool { return r.Set != set.Name })}
}

// Unanswered returns the name of a set that lacks a result for something that it asks, or "".
func (c *RunChecks) Unanswered() string {
	for _, set := range c.PolicySets {
		results := c.Of(set).Results
		lacks := func(kind check.Kind) bool {
			return !slices.ContainsFunc(results, func(r check.Result) bool { return r.Check == kind })
		}
		if len(results) == 0 || slices.ContainsFunc(set.Checks.Kinds(), lacks) {
			return set.Name
		}
	}
	return ""
}

// Overridable tells whether every set that blocks the run allows an override.
func (c *RunChecks) Overridable() bool {
	return !slices.ContainsFunc(c.PolicySets, func(set GivenPolicySet) bool { return !set.Overridable && c.Of(set).Blocked() })
}
