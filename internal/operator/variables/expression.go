package variables

import (
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/loam-iac/loam/internal/format/hclvalue"
)

// jsonToHCL returns an expression of the same value. JSON itself will not do: HCL reads templates in its strings.
func jsonToHCL(text string) (string, bool) {
	var value ctyjson.SimpleJSONValue
	if value.UnmarshalJSON([]byte(text)) != nil {
		return "", false
	}
	return string(hclvalue.Expression(value.Value).Bytes()), true
}
