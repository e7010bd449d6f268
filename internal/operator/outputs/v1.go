package outputs

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// V1Data returns what the v1 operator's Secret held: the plain outputs, except for empty collections.
func V1Data(outputs []tfeclient.Output) map[string]string {
	data := map[string]string{}
	for _, output := range outputs {
		if output.Sensitive || output.Null() {
			continue
		}
		var value any
		if tffile.Decode(output.Value, &value) == nil {
			if text := v1Text(value); text != "" {
				data[v1alpha2.OutputKey(output.Name)] = text
			}
		}
	}
	return data
}

// v1Text only resembles JSON, and applications depend on every difference: a string is quoted and never
// escaped, a string that holds a JSON collection counts as that collection, and an empty collection is no text.
func v1Text(value any) string {
	var parts []string
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		if json.Valid([]byte(value)) {
			var inner any
			_ = tffile.Decode([]byte(value), &inner) // It is valid.
			switch inner.(type) {
			case []any, map[string]any:
				return v1Text(inner)
			}
		}
		return `"` + value + `"`
	case []any:
		for _, element := range value {
			parts = append(parts, v1Text(element))
		}
		return enclose("[", parts, "]")
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if text := v1Text(value[key]); text != "" {
				parts = append(parts, `"`+key+`":`+text)
			}
		}
		return enclose("{", parts, "}")
	}
	return fmt.Sprint(value)
}

func enclose(left string, parts []string, right string) string {
	if text := strings.Join(parts, ","); text != "" {
		return left + text + right
	}
	return ""
}
