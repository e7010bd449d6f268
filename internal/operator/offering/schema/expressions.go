package schema

import (
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/loam-iac/loam/internal/format/hclvalue"
)

// asNative returns an expression in HCL's own syntax. In a JSON file, each string is a template.
func asNative(expression hcl.Expression) (hclsyntax.Expression, error) {
	if native, is := expression.(hclsyntax.Expression); is {
		return native, nil
	}
	value, diags := expression.Value(nil) // Without a context, strings are taken as they are.
	if diags.HasErrors() {
		return nil, diags
	}
	return nativeValue(value, expression.Range())
}

func nativeValue(value cty.Value, at hcl.Range) (hclsyntax.Expression, error) {
	if value.Type() == cty.String {
		text := []byte(value.AsString())
		if diags := hclvalue.CheckTemplate(text, at.Filename); diags.HasErrors() {
			return nil, errors.New(diags[0].Detail)
		}
		template, diags := hclsyntax.ParseTemplate(text, at.Filename, at.Start)
		if diags.HasErrors() {
			return nil, diags
		}
		return template, nil
	}
	if value.IsNull() || !value.CanIterateElements() {
		return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: at}, nil
	}
	tuple, object := &hclsyntax.TupleConsExpr{SrcRange: at}, &hclsyntax.ObjectConsExpr{SrcRange: at}
	for key, element := range value.Elements() {
		name, keyErr := nativeValue(key, at)
		native, err := nativeValue(element, at)
		if err := errors.Join(keyErr, err); err != nil {
			return nil, err
		}
		tuple.Exprs = append(tuple.Exprs, native)
		object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: &hclsyntax.ObjectConsKeyExpr{Wrapped: name}, ValueExpr: native})
	}
	if value.Type().IsTupleType() {
		return tuple, nil
	}
	return object, nil
}

// literalOf returns an expression's value as a type, if it is written out and is not null.
func literalOf(expression hcl.Expression, typ cty.Type) (cty.Value, bool) {
	value, diags := hclvalue.Literal(expression)
	if diags.HasErrors() {
		return cty.NilVal, false
	}
	value, err := convert.Convert(value, typ)
	return value, err == nil && !value.IsNull()
}

// text returns an attribute that is only for people, or nothing.
func (d *declaration) text(name string) string {
	if attribute := d.attributes[name]; attribute != nil {
		if value, is := literalOf(attribute.Expr, cty.String); is {
			return value.AsString()
		}
	}
	return ""
}

func (d *declaration) flag(name string, unset bool) (bool, error) {
	attribute := d.attributes[name]
	if attribute == nil {
		return unset, nil
	}
	value, is := literalOf(attribute.Expr, cty.Bool)
	if !is {
		return false, faultAt(attribute.Range, "%s must be true or false", name)
	}
	return value.True(), nil
}
