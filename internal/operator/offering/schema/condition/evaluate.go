package condition

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// The reasons that several places give.
const (
	untyped    = "CEL cannot read a value of the type any, or a tuple"
	converts   = "it relies on a conversion between types"
	tooComplex = "it is too complex"
)

// These bound the work on one condition, since it is done in the operator's own process.
const (
	maxSteps    = 5000
	maxDepth    = 100
	maxOutcomes = 16
	maxTest     = 16 << 10
	maxConstant = 32 << 10
)

// translator evaluates one condition. Once it has given up, what it returns means nothing.
type translator struct {
	Variable
	self outcomes
	// bound has the variables of the loops around the expression at hand, innermost last.
	bound        []binding
	steps, depth int
	// loops is how many loops in CEL are around it.
	loops  int
	reason error
}

type binding struct {
	name string
	outcomes
}

func (t *translator) giveUp(format string, args ...any) outcomes {
	if t.reason == nil {
		t.reason = fmt.Errorf(format, args...)
	}
	return nil
}

// step counts some work, and reports whether to do it.
func (t *translator) step() bool {
	if t.steps++; t.steps > maxSteps || t.depth > maxDepth {
		t.giveUp(tooComplex)
	}
	return t.reason == nil
}

func (t *translator) evaluate(expression hclsyntax.Expression) outcomes {
	if !t.step() {
		return nil
	}
	t.depth++
	result := t.dispatch(expression)
	t.depth--
	return t.bounded(result)
}

func (t *translator) bounded(o outcomes) outcomes {
	tooLarge := func(one outcome) bool {
		return len(one.when.cel) > maxTest || one.form == isConstant && sizeOf(one.constant) > maxConstant
	}
	if len(o) > maxOutcomes || slices.ContainsFunc(o, tooLarge) {
		return t.giveUp(tooComplex)
	}
	return o
}

// sizeOf is at least about the length of a constant as text.
func sizeOf(constant cty.Value) (size int) {
	for _, part := range cty.DeepValues(constant) {
		switch size += 8; {
		case part.IsNull():
		case part.Type() == cty.String:
			size += len(part.AsString())
		case part.Type() == cty.Number:
			exponent := part.AsBigFloat().MantExp(nil)
			size += max(exponent, -exponent)
		case part.Type().IsObjectType():
			for name := range part.Type().AttributeTypes() {
				size += len(name)
			}
		}
	}
	return size
}

func (t *translator) dispatch(expression hclsyntax.Expression) outcomes {
	switch e := expression.(type) {
	case *hclsyntax.LiteralValueExpr:
		return constant(e.Val)
	case *hclsyntax.ParenthesesExpr:
		return t.evaluate(e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return t.evaluate(e.Wrapped)
	case *hclsyntax.TemplateExpr:
		return t.template(e)
	case *hclsyntax.TupleConsExpr:
		return t.tuple(e)
	case *hclsyntax.ObjectConsExpr:
		return t.object(e)
	case *hclsyntax.ScopeTraversalExpr:
		return t.reference(e.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return t.traverse(t.evaluate(e.Source), e.Traversal)
	case *hclsyntax.IndexExpr:
		return t.apply([]hclsyntax.Expression{e.Collection, e.Key}, func(args []value) outcomes { return t.index(args[0], args[1]) })
	case *hclsyntax.UnaryOpExpr:
		return t.unary(e)
	case *hclsyntax.BinaryOpExpr:
		return t.binary(e)
	case *hclsyntax.ConditionalExpr:
		return t.conditional(e)
	case *hclsyntax.ForExpr:
		return t.filtered(e)
	case *hclsyntax.FunctionCallExpr:
		return t.function(e)
	case *hclsyntax.SplatExpr:
		return t.giveUp("it uses a splat")
	}
	return t.giveUp("it uses a template")
}

// apply runs a step on each combination of the outcomes of some expressions.
func (t *translator) apply(expressions []hclsyntax.Expression, step func([]value) outcomes) outcomes {
	args := make([]outcomes, len(expressions))
	for i, expression := range expressions {
		args[i] = t.evaluate(expression)
	}
	return t.combine(args, nil, step)
}

func (t *translator) combine(args []outcomes, chosen []value, step func([]value) outcomes) outcomes {
	if !t.step() {
		return nil
	}
	if len(args) == 0 {
		return step(chosen)
	}
	return t.bounded(args[0].then(func(v value) outcomes { return t.combine(args[1:], append(chosen, v), step) }))
}

func (t *translator) reference(traversal hcl.Traversal) outcomes {
	root := traversal.RootName()
	for _, b := range slices.Backward(t.bound) {
		if b.name == root {
			return t.traverse(b.outcomes, traversal[1:])
		}
	}
	name := NameAfterRoot(traversal)
	if root == "var" && name == t.Name {
		return t.traverse(t.self, traversal[2:])
	}
	local, has := t.Locals[name]
	if root != "local" || !has {
		return t.giveUp("it refers to %s.%s", root, name)
	}
	outer := t.bound
	t.bound = nil
	result := t.evaluate(local)
	t.bound = outer
	return t.traverse(result, traversal[2:])
}

// NameAfterRoot returns the size of var.size or var["size"], or nothing.
func NameAfterRoot(traversal hcl.Traversal) string {
	if len(traversal) < 2 {
		return ""
	}
	if key := keyOf(traversal[1]); key.Type() == cty.String && !key.IsNull() {
		return key.AsString()
	}
	return ""
}

func keyOf(step hcl.Traverser) cty.Value {
	switch step := step.(type) {
	case hcl.TraverseAttr:
		return cty.StringVal(step.Name)
	case hcl.TraverseIndex:
		return step.Key
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

func (t *translator) traverse(from outcomes, steps hcl.Traversal) outcomes {
	for _, step := range steps {
		from = t.combine([]outcomes{from, t.bounded(constant(keyOf(step)))}, nil, func(args []value) outcomes {
			return t.index(args[0], args[1])
		})
	}
	return from
}
