package hclvalue

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// Budget bounds what one evaluation may compute, as a few lines can ask for more memory than
// any machine has, and a server evaluates its users' Stacks. A unit is one value, or 64 bytes of text.
type Budget struct{ spent int }

const (
	maxUnits     = 1_000_000
	bytesPerUnit = 64
	// maxExponent keeps a number from becoming a very long text. It is in bits.
	maxExponent = 1 << 16
)

// The functions through which expressions spend. Only Meter writes calls of the first.
const (
	spendFunction = "loam::spend"
	spentFunction = "loam::spent"
)

// Meter makes each loop and each template pay for what passes through it.
func Meter(parsed hclsyntax.Node) {
	var paid []*hclsyntax.Expression
	EachNode(parsed, func(loop *hclsyntax.ForExpr) { paid = append(paid, &loop.CollExpr, &loop.ValExpr) })
	EachNode(parsed, func(template *hclsyntax.TemplateExpr) {
		for i, part := range template.Parts {
			if literal, is := part.(*hclsyntax.LiteralValueExpr); !is || literal.Val.Type() != cty.String {
				paid = append(paid, &template.Parts[i])
			}
		}
	})
	for _, place := range paid {
		at := (*place).Range()
		*place = &hclsyntax.FunctionCallExpr{
			Name: spendFunction, Args: []hclsyntax.Expression{*place}, NameRange: at, OpenParenRange: at, CloseParenRange: at,
		}
	}
}

// Exhausted tells whether more has been spent than there was.
func (b *Budget) Exhausted() bool { return b.spent > maxUnits }

// SpendBytes pays for text that a function has read.
func (b *Budget) SpendBytes(count int) { b.spent += count / bytesPerUnit }

// spend pays for values, and tells whether the budget covered them. It stops counting when that is gone.
func (b *Budget) spend(values ...cty.Value) bool {
	for i := 0; i < len(values) && !b.Exhausted(); i++ {
		b.spent++
		switch bare, _ := values[i].Unmark(); {
		case !bare.IsKnown() || bare.IsNull():
		case bare.Type() == cty.String:
			b.spent += len(bare.AsString()) / bytesPerUnit
		case bare.Type() == cty.Number:
			if exponent := bare.AsBigFloat().MantExp(nil); max(exponent, -exponent) > maxExponent {
				b.spent += maxUnits
			}
		case bare.CanIterateElements():
			b.spend(bare.AsValueSlice()...)
		}
	}
	return !b.Exhausted()
}

// Charging returns functions that pay for their arguments. Once the budget is gone they answer unknown,
// which ends every loop without an error for each turn, and which try cannot hide.
func (b *Budget) Charging(functions map[string]function.Function) map[string]function.Function {
	charged := map[string]function.Function{
		spendFunction: MarkFunc(func(value cty.Value) cty.Value {
			if !b.spend(value) {
				return cty.DynamicVal
			}
			return value
		}),
		spentFunction: MarkFunc(func(value cty.Value) cty.Value { return cty.BoolVal(!b.spend(value)) }),
	}
	for name, inner := range functions {
		// These two take expressions rather than values.
		if charged[name] = inner; name != "try" && name != "can" {
			charged[name] = Around(inner, func(args []cty.Value) (cty.Value, error) {
				if b.spend(args...) {
					b.spent += growthOf(name, args)
				}
				if b.Exhausted() {
					return cty.DynamicVal, nil
				}
				return inner.Call(args)
			})
		}
	}
	return charged
}

// OverBudget pays for an expression's value, and tells whether the evaluation has used up its budget.
func OverBudget(functions map[string]function.Function, value cty.Value) bool {
	over, err := functions[spentFunction].Call([]cty.Value{value})
	return err != nil || over.True()
}

// TooCostly is the error of the expression in which a budget ran out.
func TooCostly(expression hcl.Expression) *hcl.Diagnostic {
	return &hcl.Diagnostic{
		Severity: hcl.DiagError, Subject: expression.Range().Ptr(), Summary: "The configuration computes too much",
		Detail: fmt.Sprintf("Up to here its expressions have handled more than %d values, counting %d bytes of text as one.",
			maxUnits, bytesPerUnit),
	}
}
