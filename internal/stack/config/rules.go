package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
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
			diags = append(diags,
				warning(&rule.At, "Rule is not used", `Only "auto_approve" rules are. What is deferred is always planned again.`))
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
				diags = append(diags, problem(expression.Range().Ptr(), "Unknown rule", "Name a rule as deployment_auto_approve.NAME. %s",
					choices(slices.Collect(maps.Keys(rules)))))
			}
		}
	}
	return diags
}

// rulesOf returns the lists of rules of which any one, if all its rules hold, approves a round of a deployment.
func (s *Stack) rulesOf(d *Deployment) (alternatives [][]*ruleBlock) {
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
	return alternatives
}

// RuleNames lists the rules that take part in approving a deployment's rounds.
func (s *Stack) RuleNames(d *Deployment) (names []string) {
	for _, rule := range slices.Concat(s.rulesOf(d)...) {
		names = append(names, rule.Name)
	}
	return names
}

// AutoApproves tells whether the rules approve a run's next round, and otherwise why not. All rules of the
// deployment's group must hold, or any one rule in the beta's spelling. No rule approves a run with errors.
func (s *Stack) AutoApproves(d *Deployment, run Run) (bool, []string) {
	alternatives := s.rulesOf(d)
	if len(alternatives) > 0 && len(run.Errors) > 0 {
		return false, []string{"Part of the plan failed."}
	}
	var reasons []string
	for _, rules := range alternatives {
		before := len(reasons)
		for _, rule := range rules {
			reasons = append(reasons, s.objections(rule, d, run)...)
		}
		if len(reasons) == before {
			return true, nil
		}
	}
	return false, reasons
}

func (s *Stack) objections(rule *ruleBlock, d *Deployment, run Run) (reasons []string) {
	if rule == emptyPlan {
		switch total := run.total(); {
		case total.Known.Total() > 0:
			return []string{"empty_plan: The plan changes resources."}
		case total.Unplanned != UnplannedNothing:
			return []string{"empty_plan: " + run.whyUnknown()}
		}
	}
	for _, c := range rule.Checks {
		var diags hcl.Diagnostics
		if holds, reason := c.holds(s.ruleScope(s.deployScope(unknownWorld{}, &diags), contextOf(d, run))); !holds {
			if reason == "" && diags.HasErrors() {
				reason = diags.Error()
			}
			reasons = append(reasons, rule.Name+": "+cmp.Or(reason, run.whyUnknown()))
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
	shape := contextOf(&Deployment{}, Run{}).Type()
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
