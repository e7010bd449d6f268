package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// maxInstances is the most instances of one block.
const maxInstances = 10_000

// expansion is the instances of a block.
type expansion struct {
	// scopes is by key. A block without for_each has one, with the empty key, and is not repeated.
	scopes   map[string]scope
	repeated bool
	// unknown is the reference that the keys wait for. There is then one scope, in which each is unknown.
	unknown string
	marks   cty.ValueMarks
}

func (s scope) expand(forEach *hcl.Attribute) expansion {
	if forEach == nil {
		return expansion{scopes: map[string]scope{"": s}}
	}
	value := s.eval(forEach.Expr)
	if reason := invalidForEach(value); reason != "" {
		value = s.fail(problem(forEach.Expr.Range().Ptr(), "Invalid for_each", "%s", reason))
	}
	bare, marks := value.Unmark()
	e := expansion{scopes: map[string]scope{}, repeated: true, marks: marks}
	if !bare.IsKnown() || (bare.Type().IsSetType() && !bare.IsWhollyKnown()) {
		e.unknown, e.scopes[""] = s.firstUnknown(forEach.Expr), s.with("each", cty.UnknownVal(cty.String), cty.DynamicVal)
		return e
	}
	for key, element := range bare.Elements() {
		e.scopes[key.AsString()] = s.with("each", key, element)
	}
	return e
}

func invalidForEach(value cty.Value) string {
	bare, marks := value.Unmark()
	kind := bare.Type()
	switch {
	case len(only[Secrecy](marks)) > 0:
		return "Its keys become addresses, so it cannot be sensitive or ephemeral."
	case bare.IsNull():
		return "It must be a map or a set of strings, and is null."
	case kind == cty.DynamicPseudoType:
		return ""
	case !kind.IsMapType() && !kind.IsObjectType() && !kind.IsSetType():
		return fmt.Sprintf("It must be a map or a set of strings, and is a %s. toset() turns a list into a set.", kind.FriendlyName())
	case !bare.IsKnown():
		return ""
	case bare.LengthInt() > maxInstances:
		return fmt.Sprintf("A block has at most %d instances.", maxInstances)
	case kind.IsSetType() && slices.ContainsFunc(bare.AsValueSlice(), func(v cty.Value) bool {
		return v.IsKnown() && (v.IsNull() || v.Type() != cty.String)
	}):
		return "A set must hold only strings."
	}
	return ""
}

// collect makes the value of a block from those of its instances, in the order of their keys.
func (e expansion) collect(instance func(key string, s scope) cty.Value) cty.Value {
	values := map[string]cty.Value{}
	for _, key := range slices.Sorted(maps.Keys(e.scopes)) {
		values[key] = instance(key, e.scopes[key])
	}
	switch {
	case !e.repeated:
		return values[""]
	case e.unknown != "":
		return cty.DynamicVal.WithMarks(e.marks, lineage(values[""]))
	}
	return cty.ObjectVal(values).WithMarks(e.marks)
}

// suffix is what follows a block's address in that of an instance.
func (e expansion) suffix(key string) string {
	switch {
	case !e.repeated:
		return ""
	case e.unknown != "":
		return Unexpanded
	}
	return keySuffix(key)
}

// Unexpanded ends the address that stands for all instances of a block whose for_each is not known yet.
const Unexpanded = "[*]"

func keySuffix(key string) string {
	return "[" + string(hclwrite.TokensForValue(cty.StringVal(key)).Bytes()) + "]"
}
