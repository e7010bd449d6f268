package policy

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"github.com/loam-iac/loam/internal/format/limited"
	"github.com/loam-iac/loam/internal/protocol/check"
)

var task = limited.Task[question, answer]{Name: "policy", Do: new(child).answer}

func init() { task.Serve() }

// step is how far a question goes. It takes the steps before it that the process has not taken yet.
type step int

const (
	reading step = iota
	preparing
	deciding
)

// source is the same in all questions to one process.
type source struct {
	Place, Scratch, PlanFile string
	Run                      check.RunInfo
}

type question struct {
	Source source
	Step   step
	Query  string
}

type answer struct {
	Index    []indexEntry
	Findings []check.Finding
	Error    string
}

// child is what a process remembers.
type child struct {
	bundle   *bundle
	compiler *ast.Compiler
	input    ast.Value
}

func (c *child) answer(q question, _ []byte) answer {
	a, err := c.evaluate(q)
	if err != nil {
		a.Error = err.Error()
	}
	return a
}

func (c *child) evaluate(q question) (a answer, err error) {
	if c.bundle == nil {
		if c.bundle, err = readBundle(q.Source.Place, q.Source.Scratch); err != nil {
			return a, err
		}
	}
	if q.Step == reading {
		return answer{Index: c.bundle.index}, nil
	}
	if c.input == nil {
		if c.compiler, err = c.bundle.compile(); err != nil {
			return a, err
		}
		if c.input, err = q.Source.input(); err != nil {
			return a, err
		}
	}
	if q.Step == deciding {
		a.Findings, err = c.decide(q.Query)
	}
	return a, err
}

// input returns the plan as Cloudify's policies expect it, at the top, and as HCP Terraform's do, as "plan" beside "run".
func (s source) input() (ast.Value, error) {
	run, err := json.Marshal(s.Run)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(s.PlanFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	plan, err := ast.ValueFromReader(file)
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

func (c *child) decide(query string) ([]check.Finding, error) {
	ref, err := ast.ParseRef(query)
	if err != nil {
		return nil, fmt.Errorf("the decision %q is not a reference to a rule", query)
	}
	// A misspelt decision is undefined, which must not look like a plan without violations.
	if len(c.compiler.GetRules(ref)) == 0 {
		return nil, fmt.Errorf("the bundle has no rule %s", query)
	}
	data, err := ast.JSON(c.bundle.data)
	if err != nil {
		return nil, err
	}
	answers, err := rego.New(rego.Query(query), rego.Compiler(c.compiler), rego.Capabilities(c.compiler.Capabilities()),
		rego.Store(inmem.NewFromObject(data.(map[string]any))), rego.ParsedInput(c.input)).Eval(context.Background())
	if err != nil {
		return nil, err
	}
	var value any
	if len(answers) > 0 {
		value = answers[0].Expressions[0].Value
	}
	return violations(value, query)
}
