package tffile

import (
	"encoding/json"
	"maps"
	"slices"
)

// A value here is decoded JSON, whose shape a provider decides. A step is a key or an index into one.
// A mask has the shape of its value, with true for each part to which it applies.

// stepsInto lists the keys and indexes that any of the values has.
func stepsInto(values ...any) []any {
	steps := map[any]bool{}
	for _, value := range values {
		switch value := value.(type) {
		case map[string]any:
			for key := range value {
				steps[key] = true
			}
		case []any:
			for i := range value {
				steps[i] = true
			}
		}
	}
	return slices.Collect(maps.Keys(steps))
}

// within returns what a value has at a step, or nil.
func within(value, step any) any {
	key, isKey := step.(string)
	index, isIndex := step.(int)
	if object, ok := value.(map[string]any); ok && isKey {
		return object[key]
	}
	if list, ok := value.([]any); ok && isIndex && index >= 0 && index < len(list) {
		return list[index]
	}
	return nil
}

func replaceWithin(value, step, with any) {
	if within(value, step) == nil {
		return
	}
	if object, ok := value.(map[string]any); ok {
		object[step.(string)] = with
	} else {
		value.([]any)[step.(int)] = with
	}
}

// withMark returns the mask with true at the end of a path. The steps must be those of the mask's value.
func withMark(mask any, path []any) any {
	if len(path) == 0 || mask == true {
		return true
	}
	inner := withMark(within(mask, path[0]), path[1:])
	if key, isKey := path[0].(string); isKey {
		object, _ := mask.(map[string]any)
		if object == nil {
			object = map[string]any{}
		}
		object[key] = inner
		return object
	}
	index := path[0].(int)
	list, _ := mask.([]any)
	for len(list) <= index {
		list = append(list, false)
	}
	list[index] = inner
	return list
}

// eachMarked visits the parts of a value that its mask marks. The path is good only during the call.
func eachMarked(value, mask any, path []any, visit func(path []any, part any)) {
	if mask == true {
		visit(path, value)
		return
	}
	for _, step := range stepsInto(mask) {
		eachMarked(within(value, step), within(mask, step), append(path, step), visit)
	}
}

// eachUnmarkedText visits the strings of a value that its mask does not mark. The path is good only during the call.
func eachUnmarkedText(value, mask any, path []any, visit func(path []any, text string)) {
	if mask == true {
		return
	}
	if text, isText := value.(string); isText {
		visit(path, text)
	}
	for _, step := range stepsInto(value) {
		eachUnmarkedText(within(value, step), within(mask, step), append(path, step), visit)
	}
}

// textsIn returns the strings and numbers in a value that are long enough to be told from chance.
func textsIn(value any) (texts []string) {
	if text := textOf(value); len(text) >= MinSecret {
		texts = append(texts, text)
	}
	for _, step := range stepsInto(value) {
		texts = append(texts, textsIn(within(value, step))...)
	}
	return texts
}

// textOf is empty for anything but a string or a number.
func textOf(value any) string {
	if number, ok := value.(json.Number); ok {
		return number.String()
	}
	text, _ := value.(string)
	return text
}
