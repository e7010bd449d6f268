package condition

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	apiservercel "k8s.io/apiserver/pkg/cel"
)

// isTyped tells whether the API server gives CEL a value of a type. Of an object it leaves out only the attributes at fault.
func isTyped(typ cty.Type) bool {
	if typ.IsCollectionType() {
		return isTyped(typ.ElementType())
	}
	return typ.IsPrimitiveType() || typ.IsObjectType()
}

// inner returns the value at one step, which is an attribute's name or Elements, below another.
func (v value) inner(cel string, typ cty.Type, step string) value {
	inner := value{cel: cel, typ: typ}
	if v.path != nil {
		inner.path = append(slices.Clone(v.path), step)
	}
	if step == Elements {
		step = ""
	}
	if v.defaults != nil {
		inner.defaults = v.defaults.Children[step]
	}
	return inner
}

func (t *translator) index(from, key value) outcomes {
	if key.form != isConstant {
		return t.giveUp("it looks something up by a key from the variable")
	}
	if from.form == isConstant {
		found, diags := hcl.Index(from.constant, key.constant, nil)
		if diags.HasErrors() {
			return failure()
		}
		return constant(found)
	}
	switch {
	case from.form != inCEL:
	case from.typ.IsObjectType() && key.isConstant(cty.String):
		return t.attribute(from, key.constant.AsString())
	case from.typ.IsMapType() && key.isConstant(cty.String) && isPlain(key.constant.AsString()):
		quoted := strconv.Quote(key.constant.AsString())
		return oneElement(from, quoted, relation(quoted, "in", from.cel))
	case from.typ.IsListType() && key.isConstant(cty.Number):
		if at, accuracy := key.constant.AsBigFloat().Int64(); accuracy == big.Exact && at >= 0 {
			return oneElement(from, fmt.Sprint(at), relation("size("+from.cel+")", ">", fmt.Sprint(at)))
		}
	}
	return t.giveUp("it takes an element in a way that CEL cannot")
}

func oneElement(from value, key string, present test) outcomes {
	element := from.inner(from.cel+"["+key+"]", from.typ.ElementType(), Elements)
	element.path = nil
	return either(field(element).given(present), failure().given(not(present)))
}

// attribute relies on has() being false for null, which in turn is what an optional attribute's default replaces.
func (t *translator) attribute(from value, name string) outcomes {
	if !from.typ.HasAttribute(name) {
		return failure()
	}
	typ := from.typ.AttributeType(name)
	escaped, nameable := apiservercel.Escape(name)
	if !nameable {
		return t.giveUp("CEL cannot name the attribute %s", name)
	}
	if !isTyped(typ) {
		return t.giveUp(untyped)
	}
	attribute := from.inner(from.cel+"."+escaped, typ, name)
	fallback := cty.NullVal(typ)
	if from.defaults != nil && from.defaults.DefaultValues[name] != cty.NilVal {
		if fallback = from.defaults.DefaultValues[name]; attribute.defaults != nil {
			fallback = attribute.defaults.Apply(fallback)
		}
	}
	fallback, err := convert.Convert(fallback, typ)
	if err != nil {
		return t.giveUp(converts)
	}
	present := call("has(%s)", attribute.cel)
	present.present = attribute.cel
	return either(field(attribute).given(present), constant(fallback).given(not(present)))
}
