package hclvalue

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// ParseConstant reads an expression that refers to nothing. Its error does not quote it.
func ParseConstant(text string) (cty.Value, error) {
	// A heredoc must end with a line break, which those who store one tend to trim.
	source := []byte(text + "\n")
	if tooComplex := CheckFile(source, "the value"); tooComplex != nil {
		return cty.NilVal, errors.New(strings.TrimSuffix(tooComplex[0].Detail, "."))
	}
	expression, diags := hclsyntax.ParseExpression(source, "", hcl.InitialPos)
	var value cty.Value
	if !diags.HasErrors() {
		Meter(expression)
		value, diags = Constant(expression)
	}
	if diags.HasErrors() {
		return cty.NilVal, fmt.Errorf("the value is not a constant HCL expression: line %d: %s", diags[0].Subject.Start.Line, diags[0].Summary)
	}
	return value, nil
}

// Constant evaluates an expression that refers to nothing and calls no function.
func Constant(expression hcl.Expression) (cty.Value, hcl.Diagnostics) {
	if _, native := expression.(hclsyntax.Expression); !native {
		return expression.Value(nil) // In JSON, a string then stays as it is.
	}
	functions := new(Budget).Charging(nil)
	value, diags := expression.Value(&hcl.EvalContext{Functions: functions})
	if OverBudget(functions, value) {
		return cty.DynamicVal, hcl.Diagnostics{TooCostly(expression)}
	}
	return value, diags
}
