package synth

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/loam-iac/loam/internal/protocol/work"
	"github.com/loam-iac/loam/internal/stack/config"
)

// Decode reads an output, with its unknown parts and its mark.
func Decode(v work.Value) (cty.Value, error) {
	value, err := decode(v)
	switch {
	case err != nil || !v.Sensitive:
		return value, err
	case len(v.SecretParts) == 0:
		return value.Mark(config.Sensitive), nil
	}
	parts := make([]string, len(v.SecretParts))
	for i, part := range v.SecretParts {
		parts[i] = cty.NormalizeString(part)
	}
	marked, err := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if text, is := textOf(part); is && slices.Contains(parts, text) {
			return part.Mark(config.Sensitive), nil
		}
		return part, nil
	})
	if err != nil || !config.Has(marked, config.Sensitive) {
		return value.Mark(config.Sensitive), nil //nolint:nilerr // If the parts cannot be found, all of it is secret.
	}
	return marked, nil
}

// textOf returns a string or a number as JSON has it.
func textOf(value cty.Value) (text string, is bool) {
	switch {
	case value.IsMarked() || !value.IsKnown() || value.IsNull():
		return "", false
	case value.Type() == cty.String:
		return value.AsString(), true
	case value.Type() == cty.Number:
		return value.AsBigFloat().Text('f', -1), true
	}
	return "", false
}

// secretParts returns the sensitive strings and numbers of a value, or nil if anything else in it is sensitive.
func secretParts(value cty.Value) (parts []string) {
	bare, marked := value.UnmarkDeepWithPaths()
	for _, at := range marked {
		if !at.Marks.Has(config.Sensitive) {
			continue
		}
		part, err := at.Path.Apply(bare)
		if err != nil || len(at.Path) == 0 {
			return nil
		}
		text, is := textOf(part)
		if !is {
			return nil
		}
		parts = append(parts, text)
	}
	return parts
}

func decode(v work.Value) (cty.Value, error) {
	switch {
	case string(v.Unknown) == "true":
		return cty.DynamicVal, nil
	case len(v.Value) == 0 || string(v.Value) == "null":
		return cty.NullVal(cty.DynamicPseudoType), nil
	case len(v.Type) > 0:
		kind, err := ctyjson.UnmarshalType(v.Type)
		if err != nil {
			return cty.NilVal, err
		}
		return ctyjson.Unmarshal(v.Value, kind)
	case v.Value[0] == '[':
		return decodeTuple(v)
	case v.Value[0] == '{':
		return decodeObject(v)
	}
	var simple ctyjson.SimpleJSONValue
	err := simple.UnmarshalJSON(v.Value)
	return simple.Value, err
}

func decodeTuple(v work.Value) (cty.Value, error) {
	var values, unknowns []json.RawMessage
	_ = json.Unmarshal(v.Unknown, &unknowns) // It is false where all is known.
	err := json.Unmarshal(v.Value, &values)
	unknowns = append(unknowns, make([]json.RawMessage, len(values))...)
	elements := make([]cty.Value, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		elements[i], err = decode(work.Value{Value: values[i], Unknown: unknowns[i]})
	}
	if err != nil {
		return cty.NilVal, err
	}
	return cty.TupleVal(elements), nil
}

func decodeObject(v work.Value) (cty.Value, error) {
	var values, unknowns map[string]json.RawMessage
	_ = json.Unmarshal(v.Unknown, &unknowns) // It is false where all is known.
	err := json.Unmarshal(v.Value, &values)
	members := map[string]cty.Value{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(values)), slices.Collect(maps.Keys(unknowns))) {
		if err == nil {
			members[name], err = decode(work.Value{Value: values[name], Unknown: unknowns[name]})
		}
	}
	if err != nil {
		return cty.NilVal, err
	}
	return cty.ObjectVal(members), nil
}

// DecodeAll reads a set of outputs.
func DecodeAll(values map[string]work.Value) (map[string]cty.Value, error) {
	decoded := map[string]cty.Value{}
	for name, v := range values {
		var err error
		if decoded[name], err = Decode(v); err != nil {
			return nil, fmt.Errorf("output %s cannot be read", name) // The cause may quote the value.
		}
	}
	return decoded, nil
}

// EncodeAll is the reverse, for the values that are known and may be kept.
func EncodeAll(values map[string]cty.Value) (map[string]work.Value, error) {
	encoded := map[string]work.Value{}
	for name, value := range values {
		if !config.Known(value) || config.Has(value, config.Ephemeral) {
			continue
		}
		bare, _ := value.UnmarkDeep()
		kind, err := ctyjson.MarshalType(bare.Type())
		if err != nil {
			return nil, fmt.Errorf("output %s: %w", name, err)
		}
		text, err := ctyjson.Marshal(bare, bare.Type())
		if err != nil {
			return nil, fmt.Errorf("output %s: %w", name, err)
		}
		encoded[name] = work.Value{Value: text, Type: kind, Sensitive: config.Has(value, config.Sensitive), SecretParts: secretParts(value)}
	}
	return encoded, nil
}
