// Package policy evaluates Rego with OPA, without network, in a process that has limits of memory and time.
package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/format/limited"
	"github.com/loam-iac/loam/internal/protocol/check"
)

const (
	defaultDecision = "terraform/deny"
	defaultTimeout  = 30 * time.Second
	// A policy gets baseMemory, and room for the plan, which takes many times its size once it is parsed.
	baseMemory        = 512 << 20
	memoryPerPlanByte = 50
)

// turns bounds the memory of all of a run's policies together.
var turns = make(chan struct{}, 2)

// Run returns a result for each decision of one bundle.
func Run(ctx context.Context, s *subject.Subject, set check.Set, settings check.Policy) []check.Result {
	turns <- struct{}{}
	defer func() { <-turns }()
	e := &evaluation{
		subject: s, process: task.Open(), timeout: defaultTimeout,
		source: source{Place: subject.Resolve(set, settings.Path), Scratch: s.Scratch, PlanFile: s.Plan.File, Run: s.Run},
	}
	defer e.process.Close()
	if limit, err := time.ParseDuration(settings.Timeout); err == nil {
		e.timeout = limit
	}
	name := nameOf(settings)
	whole := check.Result{Check: check.KindPolicy, Set: set.Name, Name: name, Enforcement: settings.Enforcement}
	read, err := e.ask(ctx, question{Step: reading}, defaultTimeout)
	if err != nil {
		return []check.Result{whole.Conclude(nil, fmt.Errorf("policy path %q: %w", settings.Path, err))}
	}
	decisions := slices.DeleteFunc(read.Index, func(entry indexEntry) bool {
		return settings.Decision != "" && queryOf(entry.Query) != queryOf(settings.Decision)
	})
	if len(decisions) == 0 {
		decisions = []indexEntry{{Name: name, Query: cmp.Or(settings.Decision, defaultDecision)}}
	}
	var results []check.Result
	for _, decision := range decisions {
		result := whole
		result.Name, result.Description, result.Query = decision.Name, decision.Description, queryOf(decision.Query)
		result.Enforcement = cmp.Or(settings.Enforcement, decision.Enforcement)
		results = append(results, result.Conclude(e.decide(ctx, result.Name, result.Query)))
	}
	return results
}

// nameOf prefers the decision to a path that says nothing.
func nameOf(settings check.Policy) string {
	name := strings.TrimSuffix(filepath.Base(settings.Path), filepath.Ext(settings.Path))
	if slices.Contains([]string{"", "policy", "policies", "main"}, name) {
		name = cmp.Or(settings.Decision, defaultDecision)
	}
	return cmp.Or(settings.Name, name)
}

// queryOf takes a decision as a path, "terraform/deny", or as a reference, "data.terraform.deny".
func queryOf(decision string) string {
	if strings.HasPrefix(decision, "data.") {
		return decision
	}
	ref := ast.DefaultRootRef.Copy()
	for step := range strings.FieldsFuncSeq(decision, func(r rune) bool { return r == '/' || r == '.' }) {
		ref = ref.Append(ast.StringTerm(step))
	}
	return ref.String()
}

type evaluation struct {
	subject *subject.Subject
	source  source
	process *limited.Process[question, answer]
	timeout time.Duration
	// unprepared is why no decision can be made.
	unprepared error
}

func (e *evaluation) ask(ctx context.Context, q question, processorTime time.Duration) (answer, error) {
	q.Source = e.source
	limits := limited.Limits{Memory: baseMemory + memoryPerPlanByte*int64(len(e.subject.Plan.Text)), Time: processorTime, Answer: 64 << 20}
	a, err := e.process.Ask(ctx, limits, q, nil)
	if err == nil && a.Error != "" {
		err = errors.New(a.Error)
	}
	return a, err
}

func (e *evaluation) decide(ctx context.Context, name, query string) ([]check.Finding, error) {
	// This costs nothing unless the process is new, as after a decision that has ended the last one.
	if e.unprepared == nil {
		_, e.unprepared = e.ask(ctx, question{Step: preparing}, time.Minute)
	}
	if e.unprepared != nil {
		return nil, e.unprepared
	}
	ctx, cancel := context.WithTimeoutCause(ctx, e.timeout, fmt.Errorf("it took more than its time limit of %s", e.timeout))
	defer cancel()
	// The limit on the clock comes first. The other ends a process whose parent has died.
	decided, err := e.ask(ctx, question{Step: deciding, Query: query}, 3*e.timeout+time.Second)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, fmt.Errorf("%s was stopped: %w", query, err)
	case errors.Is(err, limited.ErrStopped):
		return nil, fmt.Errorf("%s: %w", query, err)
	}
	for i, f := range decided.Findings {
		f.Rule, f.Resource = cmp.Or(f.Rule, name), cmp.Or(f.Resource, resourceIn(f.Message, e.subject.Plan))
		decided.Findings[i] = e.subject.Config.Place(f)
	}
	return decided.Findings, err
}
