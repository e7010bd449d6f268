package tffile

import (
	"reflect"
	"slices"
)

// markEchoes finds the marked values that a provider has copied to the same place in another attribute of the resource,
// as from "input" to "output" or from "tags" to "tags_all". It returns them, and a new mask that marks them too.
// An echo goes on unmarked into whatever refers to it, so it is a secret wherever it is found.
func markEchoes(resource, mask any) (withEchoes any, echoes []any) {
	attributes, _ := resource.(map[string]any)
	eachMarked(resource, mask, nil, func(path []any, secret any) {
		withEchoes = withMark(withEchoes, path)
		// A short value at the top of an attribute, such as true, equals others by chance.
		if len(path) == 0 || secret == nil || (len(path) == 1 && len(textsIn(secret)) == 0) {
			return
		}
		for name := range attributes {
			twin := slices.Concat([]any{name}, path[1:])
			value, marks := resource, mask
			for _, step := range twin {
				value = within(value, step)
				if marks != true {
					marks = within(marks, step)
				}
			}
			if marks != true && reflect.DeepEqual(value, secret) {
				withEchoes = withMark(withEchoes, twin)
				echoes = append(echoes, secret)
			}
		}
	})
	return withEchoes, echoes
}
