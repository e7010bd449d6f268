package tffile

import (
	"encoding/json"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
)

// instance keeps none of the attributes, which are nearly all of a state, but for the id and the secrets.
type instance struct {
	instanceSummary
	// marked are the texts that the state marks as sensitive, and echoes those of them that it also has unmarked.
	marked, echoes []string
}

type instanceSummary struct {
	IndexKey   json.RawMessage `json:"index_key,omitempty"`
	Deposed    string          `json:"deposed,omitempty"`
	Attributes struct {
		ID json.RawMessage `json:"id,omitempty"`
	} `json:"attributes"`
}

func (i *instance) UnmarshalJSON(text []byte) error {
	var brief struct {
		instanceSummary
		Sensitive []json.RawMessage `json:"sensitive_attributes"`
	}
	err := jsonv2.Unmarshal(text, &brief, asEngines)
	i.instanceSummary = brief.instanceSummary
	if err != nil || len(brief.Sensitive) == 0 {
		return err
	}
	var whole instanceValues
	if err := Decode(text, &whole); err != nil {
		return err
	}
	mask, echoes := markEchoes(whole.Attributes, whole.mask())
	i.echoes = textsIn(echoes)
	eachMarked(whole.Attributes, mask, nil, func(_ []any, secret any) { i.marked = append(i.marked, textsIn(secret)...) })
	if within(mask, "id") == true {
		i.Attributes.ID = nil
	}
	return nil
}

// instanceValues is an instance with all of its attributes.
type instanceValues struct {
	IndexKey   json.RawMessage `json:"index_key"`
	Deposed    string          `json:"deposed"`
	Attributes map[string]any  `json:"attributes"`
	// Sensitive are paths. A step is an attribute's name, or a key or an index that comes with its type.
	Sensitive [][]struct {
		Value any `json:"value"`
	} `json:"sensitive_attributes"`
}

// mask marks what the paths lead to. Where one cannot be followed, as into a set, it marks all that is left.
func (i instanceValues) mask() (mask any) {
	for _, steps := range i.Sensitive {
		var path []any
		var value any = i.Attributes
		for _, step := range steps {
			if isTyped(value) {
				path, value = append(path, "value"), within(value, "value")
			}
			key := step.Value
			if isTyped(key) {
				key = within(key, "value")
			}
			if number, isNumber := key.(json.Number); isNumber {
				key, _ = strconv.Atoi(number.String())
			}
			if within(value, key) == nil {
				break
			}
			path, value = append(path, key), within(value, key)
		}
		if isTyped(value) {
			path = append(path, "value")
		}
		if len(path) > 0 {
			mask = withMark(mask, path)
		}
	}
	return mask
}

// isTyped tells whether a value is written together with its type, as those are whose type no schema fixes.
func isTyped(value any) bool {
	object, _ := value.(map[string]any)
	_, hasValue := object["value"]
	return len(object) == 2 && hasValue && object["type"] != nil
}
