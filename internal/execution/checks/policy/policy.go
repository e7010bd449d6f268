// Package policy evaluates Rego with OPA, without network and within a time limit.
package policy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/protocol/check"
)

const (
	defaultDecision = "terraform/deny"
	defaultTimeout  = 30 * time.Second
)

// Input returns the plan as Cloudify's policies expect it, at the top, and as HCP Terraform's do, as "plan" beside "run".
func Input(s *subject.Subject) (ast.Value, error) {
	run, err := json.Marshal(s.Run)
	if err != nil {
		return nil, err
	}
	plan, err := ast.ValueFromReader(bytes.NewReader(s.Plan.Text))
	if err != nil {
		return nil, err
	}
	about, err := ast.ValueFromReader(bytes.NewReader(run))
	if err != nil {
		return nil, err
	}
	input := ast.NewObject(ast.Item(ast.StringTerm("plan"), ast.NewTerm(plan)), ast.Item(ast.StringTerm("run"), ast.NewTerm(about)))
	plan.(ast.Object).Foreach(input.Insert)
	return input, nil
}

// Run returns a result for each decision of one bundle.
func Run(ctx context.Context, s *subject.Subject, set check.Set, settings check.Policy, input func() (ast.Value, error)) []check.Result {
	name := nameOf(settings)
	whole := check.Result{Check: check.KindPolicy, Set: set.Name, Name: name, Enforcement: settings.Enforcement}
	b, err := readBundle(subject.Resolve(set, settings.Path), s.Scratch)
	if err != nil {
		return []check.Result{whole.Conclude(nil, fmt.Errorf("policy path %q: %w", settings.Path, err))}
	}
	decisions := slices.DeleteFunc(b.index, func(entry indexEntry) bool {
		return settings.Decision != "" && queryOf(entry.Query) != queryOf(settings.Decision)
	})
	if len(decisions) == 0 {
		decisions = []indexEntry{{Name: name, Query: cmp.Or(settings.Decision, defaultDecision)}}
	}
	e := &evaluation{subject: s, data: b.data, timeout: defaultTimeout}
	if limit, err := time.ParseDuration(settings.Timeout); err == nil {
		e.timeout = limit
	}
	if e.compiler, err = b.compile(); err == nil {
		e.input, err = input()
	}
	var results []check.Result
	for _, decision := range decisions {
		result := whole
		result.Name, result.Description, result.Query = decision.Name, decision.Description, queryOf(decision.Query)
		result.Enforcement = cmp.Or(settings.Enforcement, decision.Enforcement)
		if err != nil {
			results = append(results, result.Conclude(nil, err))
		} else {
			results = append(results, result.Conclude(e.decide(ctx, result.Name, result.Query)))
		}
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
	subject  *subject.Subject
	compiler *ast.Compiler
	data     ast.Object
	input    ast.Value
	timeout  time.Duration
}

func (e *evaluation) decide(ctx context.Context, name, query string) ([]check.Finding, error) {
	ref, err := ast.ParseRef(query)
	if err != nil {
		return nil, fmt.Errorf("the decision %q is not a reference to a rule", query)
	}
	// A misspelt decision is undefined, which must not look like a plan without violations.
	if len(e.compiler.GetRules(ref)) == 0 {
		return nil, fmt.Errorf("the bundle has no rule %s", query)
	}
	data, err := ast.JSON(e.data)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, e.timeout, fmt.Errorf("it took more than its time limit of %s", e.timeout))
	defer cancel()
	answers, err := rego.New(rego.Query(query), rego.Compiler(e.compiler), rego.Capabilities(e.compiler.Capabilities()),
		rego.Store(inmem.NewFromObject(data.(map[string]any))), rego.ParsedInput(e.input)).Eval(ctx)
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%s was stopped: %w", query, context.Cause(ctx))
	} else if err != nil {
		return nil, err
	}
	var value any
	if len(answers) > 0 {
		value = answers[0].Expressions[0].Value
	}
	findings, err := violations(value, query)
	for i, f := range findings {
		f.Rule, f.Resource = cmp.Or(f.Rule, name), cmp.Or(f.Resource, resourceIn(f.Message, e.subject.Plan))
		findings[i] = e.subject.Config.Place(f)
	}
	return findings, err
}
