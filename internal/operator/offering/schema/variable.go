package schema

import (
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/loam-iac/loam/internal/format/hclvalue"
	"github.com/loam-iac/loam/internal/operator/offering/schema/condition"
)

// variable is an input of the module.
type variable struct {
	condition.Variable
	description, deprecated string
	sensitive, nullable     bool
	// fallback is the default as people read it. It is empty for a variable that has none.
	fallback    string
	validations []validation
}

type validation struct {
	at                 hcl.Range
	condition, message hclsyntax.Expression
}

func (v *variable) required() bool { return v.fallback == "" }

func (v *variable) structured() bool {
	return v.Type != cty.DynamicPseudoType && !v.Type.IsPrimitiveType()
}

func (r reader) readVariable(name string) (*variable, error) {
	d := r.declared[name]
	v := &variable{description: d.text("description"), deprecated: d.text("deprecated")}
	v.Name, v.Type = name, cty.DynamicPseudoType
	var err error
	if v.sensitive, err = d.flag("sensitive", false); err != nil {
		return nil, err
	}
	if v.nullable, err = d.flag("nullable", true); err != nil {
		return nil, err
	}
	if attribute := d.attributes["type"]; attribute != nil {
		if v.Type, v.Defaults, err = readType(attribute.Expr, r.files[attribute.Range.Filename]); err != nil {
			return nil, err
		}
	}
	if attribute := d.attributes["default"]; attribute != nil {
		v.fallback = string(attribute.Expr.Range().SliceBytes(r.files[attribute.Range.Filename]))
		if value, diags := hclvalue.Literal(attribute.Expr); !diags.HasErrors() && !isJSON(attribute.Expr) {
			v.fallback = asJSON(value)
		}
	}
	for _, block := range d.blocks {
		read, err := readValidation(block)
		if err != nil {
			return nil, err
		}
		v.validations = append(v.validations, read)
	}
	return v, nil
}

func isJSON(expression hcl.Expression) bool {
	_, native := expression.(hclsyntax.Expression)
	return !native
}

func asJSON(value cty.Value) string {
	text, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	if err != nil {
		return "infinite" // Of constants, only that has no JSON.
	}
	return string(text)
}

var validationSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{
	{Name: "condition", Required: true}, {Name: "error_message", Required: true},
}}

func readValidation(block *hcl.Block) (validation, error) {
	content, _, diags := block.Body.PartialContent(validationSchema)
	if diags.HasErrors() {
		return validation{}, diags
	}
	test, testErr := asNative(content.Attributes["condition"].Expr)
	message, messageErr := asNative(content.Attributes["error_message"].Expr)
	return validation{at: block.DefRange, condition: test, message: message}, errors.Join(testErr, messageErr)
}

// readType takes an expression and the text of its file.
func readType(expression hcl.Expression, source []byte) (cty.Type, *typeexpr.Defaults, error) {
	at := expression.Range()
	if isJSON(expression) {
		text, diags := expression.Value(nil)
		if diags.HasErrors() || text.Type() != cty.String {
			return cty.NilType, nil, faultAt(at, "in JSON, a type is a string")
		}
		source = []byte(text.AsString())
		if diags := hclvalue.CheckFile(source, "the type"); diags.HasErrors() {
			return cty.NilType, nil, faultAt(at, "%s", diags[0].Detail)
		}
		if expression, diags = hclsyntax.ParseExpression(source, at.Filename, hcl.Pos{Line: at.Start.Line, Column: 1}); diags.HasErrors() {
			return cty.NilType, nil, diags
		}
	}
	switch hcl.ExprAsKeyword(expression) {
	case "list":
		return cty.List(cty.DynamicPseudoType), nil, nil
	case "map":
		return cty.Map(cty.DynamicPseudoType), nil, nil
	}
	if err := checkOptionalDefaults(expression, source); err != nil {
		return cty.NilType, nil, err
	}
	typ, defaults, diags := typeexpr.TypeConstraintWithDefaults(expression)
	if diags.HasErrors() {
		return cty.NilType, nil, diags
	}
	return typ, defaults, nil
}

// checkOptionalDefaults tries each default that is computed under limits, before typeexpr computes it in this process.
func checkOptionalDefaults(typ hcl.Expression, source []byte) (fault error) {
	hclvalue.EachNode(typ, func(call *hclsyntax.FunctionCallExpr) {
		if fault != nil || call.Name != "optional" || len(call.Args) < 2 {
			return
		}
		if _, diags := hclvalue.Literal(call.Args[1]); !diags.HasErrors() {
			return
		}
		if _, err := hclvalue.ParseConstant("(" + string(call.Args[1].Range().SliceBytes(source)) + "\n)"); err != nil {
			fault = faultAt(call.Args[1].Range(), "the default of an optional attribute: %v", err)
		}
	})
	return fault
}
