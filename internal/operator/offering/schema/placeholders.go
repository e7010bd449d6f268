package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
)

// Place is what the placeholders in fixed inputs stand for.
type Place struct {
	Name, Namespace, ID string
	// Labels are the namespace's.
	Labels map[string]string
}

// Expand returns the fixed inputs with their placeholders filled in, in keys too. $$( stands for $( itself.
func Expand(fixed map[string]apiextensionsv1.JSON, place Place) (map[string]apiextensionsv1.JSON, error) {
	expanded := make(map[string]apiextensionsv1.JSON, len(fixed))
	for _, name := range slices.Sorted(maps.Keys(fixed)) {
		raw, err := replacePlaceholders(rawOf(fixed[name]), place.lookUp)
		if err != nil {
			return nil, fmt.Errorf("the fixed input %s: %w", name, err)
		}
		expanded[name] = apiextensionsv1.JSON{Raw: raw}
	}
	return expanded, nil
}

func (p Place) lookUp(name string) (string, error) {
	key, isLabel := strings.CutPrefix(name, "labels.")
	if !isLabel {
		return map[string]string{"name": p.Name, "namespace": p.Namespace, "id": p.ID}[name], nil
	}
	value, has := p.Labels[key]
	if !has {
		return "", fmt.Errorf("the namespace %s has no label %s", p.Namespace, key)
	}
	return value, nil
}

var (
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// placeholder also matches the escape, and one that is never closed.
	placeholder = regexp.MustCompile(`\$\$\(|\$\([^)]*\)?`)
)

func hasPlaceholder(text string) bool { return placeholder.MatchString(text) }

// replacePlaceholders rewrites the strings in a JSON value, and leaves the rest, such as the digits of numbers, as it is.
func replacePlaceholders(raw []byte, lookUp func(name string) (string, error)) (replaced []byte, fault error) {
	replace := func(found string) string {
		if found == "$$(" {
			return "$("
		}
		name, closed := strings.CutSuffix(found[len("$("):], ")")
		if !closed || !isPlaceholder(name) {
			fault = cmp.Or(fault, fmt.Errorf(
				"%.40q is none of $(name), $(namespace), $(id) and $(labels.KEY); for the text $( itself, write $$(", found))
			return ""
		}
		value, err := lookUp(name)
		fault = cmp.Or(fault, err)
		return value
	}
	replaced = jsonString.ReplaceAllFunc(raw, func(quoted []byte) []byte {
		var text string
		if json.Unmarshal(quoted, &text) != nil || !hasPlaceholder(text) {
			return quoted
		}
		quoted, _ = json.Marshal(placeholder.ReplaceAllStringFunc(text, replace)) // Any string has a JSON form.
		return quoted
	})
	return replaced, fault
}

func isPlaceholder(name string) bool {
	if key, isLabel := strings.CutPrefix(name, "labels."); isLabel {
		return len(content.IsLabelKey(key)) == 0
	}
	return name == "name" || name == "namespace" || name == "id"
}
