package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/loamapi"
)

type groupBlock struct {
	Name    string         `hcl:"name,label"`
	Checks  *hcl.Attribute `hcl:"auto_approve_checks,optional"`
	Members *hcl.Attribute `hcl:"deployments,optional"`
	At      hcl.Range      `hcl:",def_range"`
	rules   []*ruleBlock
}

type ruleBlock struct {
	Name   string    `hcl:"name,label"`
	Checks []check   `hcl:"check,block"`
	At     hcl.Range `hcl:",def_range"`
}

type betaRuleBlock struct {
	Type   string    `hcl:"type,label"`
	Name   string    `hcl:"name,label"`
	Checks []check   `hcl:"check,block"`
	At     hcl.Range `hcl:",def_range"`
}

// emptyPlan is the built-in rule, which holds for a plan that changes no resource.
var emptyPlan = &ruleBlock{Name: "empty_plan"}

func (f *deployFile) readRules(names *declarations) (diags hcl.Diagnostics) {
	needsChecks := func(checks []check, at *hcl.Range) {
		if len(checks) == 0 {
			diags = append(diags, problem(at, "Rule without a check", "A rule has at least one check block."))
		}
	}
	rules := map[string]*ruleBlock{emptyPlan.Name: emptyPlan}
	for _, rule := range f.Rules {
		needsChecks(rule.Checks, &rule.At)
		rules[rule.Name], diags = rule, append(diags, names.add("deployment_auto_approve."+rule.Name, rule.At)...)
	}
	for _, rule := range f.BetaRules {
		needsChecks(rule.Checks, &rule.At)
		if rule.Type != "auto_approve" {
			diags = append(diags, warning(&rule.At, "Rule is not used", `Only "auto_approve" rules are. What is deferred is always planned again.`))
		}
	}
	for _, group := range f.Groups {
		if diags = append(diags, names.add("deployment_group."+group.Name, group.At)...); group.Checks == nil {
			continue
		}
		listed, more := hcl.ExprList(group.Checks.Expr)
		diags = append(diags, more...)
		for _, expression := range listed {
			if name, _ := nameIn(expression, "deployment_auto_approve"); rules[name] != nil {
				group.rules = append(group.rules, rules[name])
			} else {
				diags = append(diags, problem(expression.Range().Ptr(), "Unknown rule", "Name a rule as deployment_auto_approve.NAME. %s", choices(slices.Collect(maps.Keys(rules)))))
			}
		}
	}
	return diags
}

// Round is a round's plan, as rules see it.
type Round struct {
	Destroy bool
	// Replans counts the earlier rounds.
	Replans int
	// Changes is by instance, and holds those without changes too.
	Changes          map[string]loamapi.Changes
	Errors, Warnings []string
}

func (r Round) total() (total loamapi.Changes) {
	for _, changes := range r.Changes {
		total = total.Plus(changes)
	}
	return total
}

// AutoApproves tells whether the rules approve a round, and otherwise why not. All rules of the
// deployment's group must hold, or any one rule in the beta's spelling. No rule approves a round with errors.
func (s *Stack) AutoApproves(d *Deployment, round Round) (bool, []string) {
	var alternatives [][]*ruleBlock
	for _, group := range s.deploy.Groups {
		if group.Name == d.Group && len(group.rules) > 0 {
			alternatives = append(alternatives, group.rules)
		}
	}
	for _, rule := range s.deploy.BetaRules {
		if rule.Type == "auto_approve" {
			alternatives = append(alternatives, []*ruleBlock{{Name: rule.Name, Checks: rule.Checks}})
		}
	}
	if len(alternatives) > 0 && len(round.Errors) > 0 {
		return false, []string{"Part of the plan failed."}
	}
	var reasons []string
	for _, rules := range alternatives {
		before := len(reasons)
		for _, rule := range rules {
			reasons = append(reasons, s.objections(rule, d, round)...)
		}
		if len(reasons) == before {
			return true, nil
		}
	}
	return false, reasons
}

func (s *Stack) objections(rule *ruleBlock, d *Deployment, round Round) (reasons []string) {
	if rule == emptyPlan && round.total() != (loamapi.Changes{}) {
		return []string{"empty_plan: The plan changes resources."}
	}
	for _, c := range rule.Checks {
		var diags hcl.Diagnostics
		if holds, reason := c.holds(s.ruleScope(s.deployScope(unknownWorld{}, &diags), contextOf(d, round))); !holds {
			if reason == "" && diags.HasErrors() {
				reason = diags.Error()
			}
			reasons = append(reasons, rule.Name+": "+cmp.Or(reason, "Its condition is not known."))
		}
	}
	return reasons
}

func (s *Stack) ruleScope(deploy scope, context cty.Value) scope {
	deploy.values, deploy.each = maps.Clone(deploy.values), map[string]cty.Value{"context": context}
	for _, d := range s.Deployments {
		deploy.values["deployment."+d.Name] = identityOf(d)
	}
	return deploy
}

// checkRules evaluates the rules against a context of which only the shape is known.
func (s *Stack) checkRules(deploy scope) {
	shape := contextOf(&Deployment{}, Round{}).Type()
	rules := s.ruleScope(deploy, cty.UnknownVal(shape))
	var checks []check
	for _, rule := range s.deploy.Rules {
		checks = append(checks, rule.Checks...)
	}
	for _, rule := range s.deploy.BetaRules {
		if rule.Type == "auto_approve" {
			checks = append(checks, rule.Checks...)
		}
	}
	for _, c := range checks {
		c.holds(rules)
		rules.evalOr(cmp.Or(c.Reason, c.ErrorMessage), cty.True)
	}
}

func identityOf(d *Deployment) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{"deployment_name": cty.StringVal(d.Name), "deployment_group": cty.StringVal(d.Group)})
}

func countsOf(c loamapi.Changes) cty.Value {
	number := func(count int) cty.Value { return cty.NumberIntVal(int64(count)) }
	return cty.ObjectVal(map[string]cty.Value{
		"add": number(c.Add), "change": number(c.Change), "remove": number(c.Destroy),
		"import": number(c.Import), "move": number(c.Move), "forget": number(c.Forget), "total": number(c.Total()),
	})
}

func messagesOf(texts []string) cty.Value {
	messages := make([]cty.Value, len(texts))
	for i, text := range texts {
		summary, detail, _ := strings.Cut(text, "\n")
		messages[i] = cty.ObjectVal(map[string]cty.Value{"summary": cty.StringVal(summary), "detail": cty.StringVal(strings.TrimSpace(detail))})
	}
	if len(messages) == 0 {
		return cty.ListValEmpty(cty.Object(map[string]cty.Type{"summary": cty.String, "detail": cty.String}))
	}
	return cty.ListVal(messages)
}

func contextOf(d *Deployment, round Round) cty.Value {
	// A block with for_each is there as a whole too.
	changes := maps.Clone(round.Changes)
	for address, c := range round.Changes {
		if block := BlockOf(address); block != address {
			changes[block] = changes[block].Plus(c)
		}
	}
	byComponent := cty.MapValEmpty(countsOf(loamapi.Changes{}).Type())
	if len(changes) > 0 {
		counts := map[string]cty.Value{}
		for address, c := range changes {
			counts[address] = countsOf(c)
		}
		byComponent = cty.MapVal(counts)
	}
	mode := "normal"
	if round.Destroy {
		mode = "destroy"
	}
	return cty.ObjectVal(map[string]cty.Value{
		"operation": cty.StringVal("plan"), "success": cty.BoolVal(len(round.Errors) == 0),
		"errors": messagesOf(round.Errors), "warnings": messagesOf(round.Warnings),
		"plan": cty.ObjectVal(map[string]cty.Value{
			"mode": cty.StringVal(mode), "applyable": cty.True, "replans": cty.NumberIntVal(int64(round.Replans)),
			"changes": countsOf(round.total()), "component_changes": byComponent, "deployment": identityOf(d),
		}),
	})
}
