package variables

import (
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/loam-iac/loam/internal/format/hclvalue"
)

// SetJSON makes the value that of a JSON text, with its type, and reports whether it is one.
func (v *Value) SetJSON(text string) bool {
	var value ctyjson.SimpleJSONValue
	if value.UnmarshalJSON([]byte(text)) != nil {
		return false
	}
	// JSON itself will not do: HCL reads templates in its strings.
	v.Value, v.HCL = string(hclvalue.Expression(value.Value).Bytes()), true
	return true
}

// Expression returns the value in HCL, as a run's variable takes it.
func (v Value) Expression() string {
	if v.HCL {
		return v.Value
	}
	return string(hclvalue.Expression(cty.StringVal(v.Value)).Bytes())
}
