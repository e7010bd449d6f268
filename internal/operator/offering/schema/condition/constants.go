package condition

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/loam-iac/loam/internal/format/hclvalue"
)

// onConstants are the functions that are simply called, if all of their arguments are constants.
var onConstants = map[string]function.Function{
	"ceil": stdlib.CeilFunc, "concat": stdlib.ConcatFunc, "floor": stdlib.FloorFunc, "join": stdlib.JoinFunc,
	"jsonencode": stdlib.JSONEncodeFunc, "keys": stdlib.KeysFunc, "lower": stdlib.LowerFunc, "regex": stdlib.RegexFunc,
	"regexall": stdlib.RegexAllFunc, "trimspace": stdlib.TrimSpaceFunc, "upper": stdlib.UpperFunc, "values": stdlib.ValuesFunc,
	"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)), "toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
}

func constantsOf(args []value) ([]cty.Value, bool) {
	constants := make([]cty.Value, len(args))
	for i, arg := range args {
		if arg.form != isConstant {
			return nil, false
		}
		constants[i] = arg.constant
	}
	return constants, true
}

// compute calls a function as HCL does, with the arguments converted to the types of its parameters.
func (t *translator) compute(f function.Function, args []cty.Value) outcomes {
	if sizeOf(cty.TupleVal(args)) > maxConstant {
		return t.giveUp(tooComplex)
	}
	for i := range args {
		parameter := f.VarParam()
		if i < len(f.Params()) {
			parameter = &f.Params()[i]
		}
		if parameter == nil {
			return failure()
		}
		var err error
		if args[i], err = convert.Convert(args[i], parameter.Type); err != nil {
			return failure()
		}
	}
	result, err := f.Call(args)
	if err != nil {
		return failure()
	}
	if !result.IsWhollyKnown() || hclvalue.HasInfinity(result) {
		return t.giveUp(converts)
	}
	return constant(result)
}

// constantOf returns the value of an expression that can have only one.
func (t *translator) constantOf(expression hclsyntax.Expression) (cty.Value, bool) {
	result := t.evaluate(expression)
	if len(result) != 1 || result[0].form != isConstant || t.reason != nil {
		return cty.NilVal, false
	}
	return result[0].constant, true
}

// textOf is constantOf for a part of a template, or a key.
func (t *translator) textOf(expression hclsyntax.Expression) (string, bool) {
	part, is := t.constantOf(expression)
	if !is {
		return "", false
	}
	text, err := convert.Convert(part, cty.String)
	if err != nil || text.IsNull() {
		return "", false
	}
	return text.AsString(), true
}

func (t *translator) template(e *hclsyntax.TemplateExpr) outcomes {
	var text strings.Builder
	for _, part := range e.Parts {
		more, is := t.textOf(part)
		if !is || text.Len() > maxConstant {
			return t.giveUp("it builds text from the variable")
		}
		text.WriteString(more)
	}
	return constant(cty.StringVal(text.String()))
}

func (t *translator) tuple(e *hclsyntax.TupleConsExpr) outcomes {
	elements := make([]cty.Value, len(e.Exprs))
	for i, element := range e.Exprs {
		var is bool
		if elements[i], is = t.constantOf(element); !is {
			return t.giveUp("it builds a list from the variable")
		}
	}
	return constant(cty.TupleVal(elements))
}

func (t *translator) object(e *hclsyntax.ObjectConsExpr) outcomes {
	attributes := map[string]cty.Value{}
	for _, item := range e.Items {
		name, named := hcl.ExprAsKeyword(item.KeyExpr), true
		if key, is := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr); is && name == "" {
			name, named = t.textOf(key.Wrapped)
		}
		attribute, is := t.constantOf(item.ValueExpr)
		if !named || !is {
			return t.giveUp("it builds an object from the variable")
		}
		attributes[name] = attribute
	}
	return constant(cty.ObjectVal(attributes))
}
