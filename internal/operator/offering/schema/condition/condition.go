// Package condition translates the validations of a module's variable into CEL.
//
// It evaluates a condition without knowing the variable. Each expression yields its possible outcomes, and for each a test in CEL
// that passes whenever the engine could arrive there. Null and failure are outcomes like any other. The rule is the test of the
// outcome true, so it accepts all that the engine accepts: where the two could differ, as over Unicode, a test passes.
package condition

import (
	"errors"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Variable is a module's variable, with what its validations can refer to.
type Variable struct {
	Name string
	Type cty.Type
	// Defaults are those of the type's optional attributes.
	Defaults *typeexpr.Defaults
	Locals   map[string]hclsyntax.Expression
}

// Rule is a condition in CEL.
type Rule struct {
	// CEL has the variable, which is not null, as self. It is empty if every such value passes.
	CEL string
	// Patterns follow from the rule. A schema checks them at no cost.
	Patterns []Pattern
}

// Pattern is a regular expression that the text at a path within the variable must match, if it is there.
type Pattern struct {
	// Path has names of attributes, and Elements.
	Path   []string
	Regexp string
}

// Elements stands in a path for each element of a collection.
const Elements = "*"

// Translate returns the rule for a condition. Its error is the reason why there is none.
func (v Variable) Translate(condition hclsyntax.Expression) (Rule, error) {
	if !isTyped(v.Type) {
		return Rule{}, errors.New(untyped)
	}
	t := v.translator()
	holds := t.truthOf(t.evaluate(condition)).holds
	if t.reason != nil || holds.is(always) {
		return Rule{}, t.reason
	}
	rule := Rule{CEL: holds.cel}
	for _, m := range holds.implied() {
		rule.Patterns = append(rule.Patterns, m.Pattern)
	}
	return rule, nil
}

// Refuses reports that a value of the variable's type is sure not to meet a condition.
func (v Variable) Refuses(condition hclsyntax.Expression, given cty.Value) bool {
	t := &translator{Variable: v, self: constant(given)}
	holds := t.truthOf(t.evaluate(condition)).holds
	return t.reason == nil && holds.is(never)
}

func (v Variable) translator() *translator {
	return &translator{Variable: v, self: field(value{cel: "self", typ: v.Type, defaults: v.Defaults, path: []string{}})}
}
