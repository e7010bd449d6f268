package condition

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

var comparisons = map[*hclsyntax.Operation]string{
	hclsyntax.OpEqual: "==", hclsyntax.OpNotEqual: "!=", hclsyntax.OpLessThan: "<", hclsyntax.OpLessThanOrEqual: "<=",
	hclsyntax.OpGreaterThan: ">", hclsyntax.OpGreaterThanOrEqual: ">=",
}

func (t *translator) unary(e *hclsyntax.UnaryOpExpr) outcomes {
	if e.Op == hclsyntax.OpLogicalNot {
		return t.negate(t.evaluate(e.Val))
	}
	return t.apply([]hclsyntax.Expression{e.Val}, func(args []value) outcomes { return t.calculate(e.Op, args) })
}

func (t *translator) negate(o outcomes) outcomes {
	a := t.truthOf(o)
	return boolean(a.fails, a.holds, or(a.null, a.broken))
}

func (t *translator) binary(e *hclsyntax.BinaryOpExpr) outcomes {
	if e.Op == hclsyntax.OpLogicalAnd || e.Op == hclsyntax.OpLogicalOr {
		// Newer engines skip an operand that is not needed, and may take null for false. Older ones fail. Both are possible.
		a, b := t.truthOf(t.evaluate(e.LHS)), t.truthOf(t.evaluate(e.RHS))
		broken := or(a.null, a.broken, b.null, b.broken)
		if e.Op == hclsyntax.OpLogicalAnd {
			return boolean(and(a.holds, b.holds), or(a.fails, a.null, b.fails, b.null), broken)
		}
		return boolean(or(a.holds, b.holds), and(a.fails, b.fails), broken)
	}
	return t.apply([]hclsyntax.Expression{e.LHS, e.RHS}, func(args []value) outcomes {
		switch operator := comparisons[e.Op]; {
		case operator == "==":
			return t.equal(args[0], args[1])
		case operator == "!=":
			return t.negate(t.equal(args[0], args[1]))
		case slices.ContainsFunc(args, value.isNull):
			return failure()
		case operator == "" || args[0].form == isConstant && args[1].form == isConstant:
			return t.calculate(e.Op, args)
		default:
			return t.compare(args[0], operator, args[1])
		}
	})
}

func (t *translator) calculate(operation *hclsyntax.Operation, args []value) outcomes {
	constants, are := constantsOf(args)
	if !are || slices.ContainsFunc(args, func(v value) bool { return v.typ == cty.String }) {
		return t.giveUp("it calculates with the variable")
	}
	return t.compute(operation.Impl, constants)
}

func (t *translator) equal(a, b value) outcomes {
	switch {
	case a.form == isNotNull || b.form == isNotNull:
		return t.giveUp("it uses what regex has found")
	case a.isNull() || b.isNull():
		return constant(cty.BoolVal(a.isNull() && b.isNull()))
	case !a.typ.IsPrimitiveType() || !b.typ.IsPrimitiveType():
		return t.giveUp("it compares whole collections or objects")
	case a.typ != b.typ:
		return constant(cty.False)
	case a.form == isConstant && b.form == isConstant:
		return constant(a.constant.Equals(b.constant))
	case a.typ == cty.String:
		return equalTexts(a, b)
	}
	return t.compare(a, "==", b)
}

func (t *translator) conditional(e *hclsyntax.ConditionalExpr) outcomes {
	test, results := t.truthOf(t.evaluate(e.Condition)), t.unify(t.evaluate(e.TrueResult), t.evaluate(e.FalseResult))
	return either(results[0].given(test.holds), results[1].given(test.fails), failure().given(or(test.null, test.broken)))
}

// unify stands for the engine's conversion of alternatives to one type. It gives up if that could change more than a null,
// or an empty collection.
func (t *translator) unify(alternatives ...outcomes) []outcomes {
	typ, hasEmpty := cty.DynamicPseudoType, false
	for _, one := range slices.Concat(alternatives...) {
		switch {
		case one.form == isFailure, one.isNull() && one.typ == cty.DynamicPseudoType:
		case one.typ.Equals(cty.EmptyTuple), one.typ.Equals(cty.EmptyObject):
			hasEmpty = true
		case one.typ == cty.DynamicPseudoType, typ != cty.DynamicPseudoType && !typ.Equals(one.typ):
			t.giveUp(converts)
		default:
			typ = one.typ
		}
	}
	if hasEmpty && typ != cty.DynamicPseudoType && !typ.IsCollectionType() {
		t.giveUp(converts)
	}
	unified := make([]outcomes, len(alternatives))
	for i, alternative := range alternatives {
		unified[i] = alternative.then(func(v value) outcomes {
			if v.isNull() {
				return constant(cty.NullVal(typ))
			}
			return only(v)
		})
	}
	return unified
}
