package config

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// budget bounds what one evaluation of a Stack may compute, as a few lines can ask for more memory than
// any machine has, and a server evaluates its users' Stacks. A unit is one value, or 64 bytes of text.
type budget struct{ spent int }

const (
	maxUnits     = 1_000_000
	bytesPerUnit = 64
	// maxExponent keeps a number from becoming a very long text. It is in bits.
	maxExponent = 1 << 16
)

// The functions through which expressions spend. Only meter writes calls of the first.
const (
	spendFunction = "loam::spend"
	spentFunction = "loam::spent"
)

// meter makes each loop and each template pay for what passes through it.
func meter(parsed hclsyntax.Node) {
	var paid []*hclsyntax.Expression
	eachNode(parsed, func(loop *hclsyntax.ForExpr) { paid = append(paid, &loop.CollExpr, &loop.ValExpr) })
	eachNode(parsed, func(template *hclsyntax.TemplateExpr) {
		for i, part := range template.Parts {
			if literal, is := part.(*hclsyntax.LiteralValueExpr); !is || literal.Val.Type() != cty.String {
				paid = append(paid, &template.Parts[i])
			}
		}
	})
	for _, place := range paid {
		at := (*place).Range()
		*place = &hclsyntax.FunctionCallExpr{Name: spendFunction, Args: []hclsyntax.Expression{*place}, NameRange: at, OpenParenRange: at, CloseParenRange: at}
	}
}

func (b *budget) exhausted() bool { return b.spent > maxUnits }

// spend pays for values, and tells whether the budget covered them. It stops counting when that is gone.
func (b *budget) spend(values ...cty.Value) bool {
	for i := 0; i < len(values) && !b.exhausted(); i++ {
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
	return !b.exhausted()
}

// charging returns functions that pay for their arguments. Once the budget is gone they answer unknown,
// which ends every loop without an error for each turn, and which try cannot hide.
func (b *budget) charging(functions map[string]function.Function) map[string]function.Function {
	charged := map[string]function.Function{
		spendFunction: markFunc(func(value cty.Value) cty.Value {
			if !b.spend(value) {
				return cty.DynamicVal
			}
			return value
		}),
		spentFunction: markFunc(func(value cty.Value) cty.Value { return cty.BoolVal(!b.spend(value)) }),
	}
	for name, inner := range functions {
		// These two take expressions rather than values.
		if charged[name] = inner; name != "try" && name != "can" {
			charged[name] = around(inner, func(args []cty.Value) (cty.Value, error) {
				if b.spend(args...) {
					b.spent += growthOf(name, args)
				}
				if b.exhausted() {
					return cty.DynamicVal, nil
				}
				return inner.Call(args)
			})
		}
	}
	return charged
}

var formatWidth = regexp.MustCompile(`%[-+# 0]*(\d*)\.?(\d*)`)

// growthOf bounds the result of the few functions for which that can be far larger than their arguments.
func growthOf(name string, args []cty.Value) int {
	text := func(i int) string {
		if bare, _ := args[i].Unmark(); bare.IsKnown() && !bare.IsNull() && bare.Type() == cty.String {
			return bare.AsString()
		}
		return ""
	}
	size := func(values ...cty.Value) float64 {
		var scratch budget
		scratch.spend(values...)
		return float64(scratch.spent)
	}
	var units float64
	switch name {
	case "setproduct":
		units = 1
		for _, arg := range args {
			units *= size(arg)
		}
	case "replace":
		units = float64(len(text(0))+1) * float64(len(text(2))) / bytesPerUnit
	case "join":
		units = size(args[1:]...) * float64(len(text(0))) / bytesPerUnit
	case "indent":
		if spaces, _ := args[0].Unmark(); spaces.IsKnown() && !spaces.IsNull() {
			width, _ := spaces.AsBigFloat().Float64()
			units = width * float64(strings.Count(text(1), "\n")+1) / bytesPerUnit
		}
	case "format", "formatlist":
		units = float64(len(text(0))) / bytesPerUnit
		for _, verb := range formatWidth.FindAllStringSubmatch(text(0), -1) {
			width, _ := strconv.ParseFloat(verb[1], 64) // Without digits it is 0.
			precision, _ := strconv.ParseFloat(verb[2], 64)
			units += (width + precision) / bytesPerUnit
		}
		units = (units + float64(strings.Count(text(0), "%"))) * size(args[1:]...)
	}
	return int(min(max(units, 0), maxUnits))
}

// overBudget pays for an expression's value, and tells whether the evaluation has used up its budget.
func overBudget(functions map[string]function.Function, value cty.Value) bool {
	over, err := functions[spentFunction].Call([]cty.Value{value})
	return err != nil || over.True()
}

// constantOf evaluates an expression that refers to nothing and calls no function.
func constantOf(expression hcl.Expression) (cty.Value, hcl.Diagnostics) {
	if _, native := expression.(hclsyntax.Expression); !native {
		return expression.Value(nil) // In JSON, a string then stays as it is.
	}
	functions := new(budget).charging(nil)
	value, diags := expression.Value(&hcl.EvalContext{Functions: functions})
	if overBudget(functions, value) {
		return cty.DynamicVal, hcl.Diagnostics{tooCostly(expression)}
	}
	return value, diags
}

func tooCostly(expression hcl.Expression) *hcl.Diagnostic {
	return problem(expression.Range().Ptr(), "The Stack computes too much",
		"Up to here its expressions have handled more than %d values, counting %d bytes of text as one.", maxUnits, bytesPerUnit)
}
