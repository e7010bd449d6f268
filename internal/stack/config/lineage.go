package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/loam-iac/loam/internal/format/hclvalue"
)

// The order of instances follows from the marks on values, and HCL and cty drop marks in a few places.
// This file puts them back.

// referredTo returns the values that an expression refers to, and whether the context has all of their names.
func referredTo(expression hcl.Expression, context *hcl.EvalContext) (values []cty.Value, all bool) {
	all = true
	for _, traversal := range expression.Variables() {
		_, has := context.Variables[traversal.RootName()]
		all = all && has
		// A step that fails, as within try, still depends on what came before it.
		for steps := len(traversal); has && steps > 0; steps-- {
			if value, diags := traversal[:steps].TraverseAbs(context); !diags.HasErrors() {
				values = append(values, value)
				break
			}
		}
	}
	return values, all
}

// hiddenOrigins returns the origins of what steers an expression without passing into its value: keys,
// and the arguments of try and can.
func hiddenOrigins(expression hcl.Expression, context *hcl.EvalContext) cty.ValueMarks {
	marks := cty.ValueMarks{}
	add := func(part hcl.Expression) {
		values, all := referredTo(part, context)
		if !all { // It uses the variable of an enclosing for.
			values, _ = referredTo(expression, context)
		}
		for _, from := range only[origin](marksOf(values...)) {
			marks[from] = struct{}{}
		}
	}
	hclvalue.EachNode(expression, func(index *hclsyntax.IndexExpr) { add(index.Key) })
	hclvalue.EachNode(expression, func(call *hclsyntax.FunctionCallExpr) {
		if call.Name == "try" || call.Name == "can" {
			add(call)
		}
	})
	return marks
}

// awaited returns the marks by which a value that is not known says what it waits for.
func awaited(value cty.Value, used []cty.Value) cty.ValueMarks {
	switch {
	case len(lineage(value)) == 0:
		return lineage(used...)
	case value.IsKnown():
		return nil // A mark on a collection would pass to all of its members.
	}
	return lineage(slices.DeleteFunc(slices.Clone(used), cty.Value.IsKnown)...)
}

// keepingLineage mends the functions that handle marks themselves: cty does not call them with an unknown
// argument, and its answer in their place has no marks.
func keepingLineage(functions map[string]function.Function) map[string]function.Function {
	for name, inner := range functions {
		rest := inner.VarParam()
		if (rest == nil || !rest.AllowMarked) && !slices.ContainsFunc(inner.Params(), func(p function.Parameter) bool {
			return p.AllowMarked
		}) {
			continue
		}
		functions[name] = hclvalue.Around(inner, func(args []cty.Value) (cty.Value, error) {
			result, err := inner.Call(args)
			if err == nil && !result.IsKnown() {
				result = result.WithMarks(lineage(args...))
			}
			return result, err
		})
	}
	return functions
}
