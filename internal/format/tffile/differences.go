package tffile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// Difference is one value that changes. A side is nil where there is no value.
type Difference struct {
	Path          string
	Before, After *Shown
	// Forces is whether it is why the resource is replaced.
	Forces bool
}

// Shown is text to show. It is a placeholder if it stands for a secret or for what is not known yet.
type Shown struct {
	Text        string
	Placeholder bool
}

// Differences is how the two sides of a change compare.
type Differences struct {
	Changed   []Difference
	Unchanged int
	forcing   []string
}

// Differences compares the two sides, leaf by leaf.
func (c *ValueChange) Differences() *Differences {
	a := &Differences{}
	for _, steps := range c.ReplacePaths {
		path := ""
		for _, step := range steps {
			path = pathTo(path, step)
		}
		a.forcing = append(a.forcing, path)
	}
	a.compare("", c.Before, c.After, c.AfterUnknown)
	slices.SortStableFunc(a.Changed, func(x, y Difference) int { return cmp.Compare(x.weight(), y.weight()) })
	return a
}

const notYetKnown = "(known after apply)"

// weight puts the cause of a replacement first, and what only the apply will tell last.
func (a Difference) weight() int {
	switch {
	case a.Forces:
		return 0
	case a.After != nil && a.After.Text == notYetKnown:
		return 2
	}
	return 1
}

func (a *Differences) compare(path string, before, after, unknown any) {
	if unknown == true {
		a.add(path, valueOf(before), &Shown{notYetKnown, true})
		return
	}
	// A policy document that changes is easier to read as the structure that it is.
	if old, now := document(before), document(after); old != nil && now != nil && !reflect.DeepEqual(old, now) {
		before, after = old, now
	}
	steps := stepsOf(before, after, unknown)
	for _, step := range steps {
		a.compare(pathTo(path, step), within(before, step), within(after, step), within(unknown, step))
	}
	switch {
	case len(steps) > 0 || (isEmpty(before) && isEmpty(after)):
	case reflect.DeepEqual(before, after):
		a.Unchanged++
	default:
		a.add(path, valueOf(before), valueOf(after))
	}
}

func (a *Differences) add(path string, before, after *Shown) {
	forces := slices.ContainsFunc(a.forcing, func(cause string) bool {
		return path == cause || strings.HasPrefix(path, cause+".") || strings.HasPrefix(path, cause+"[")
	})
	a.Changed = append(a.Changed, Difference{path, before, after, forces})
}

func document(v any) (object map[string]any) {
	if text, ok := v.(string); ok && json.Valid([]byte(text)) {
		_ = Decode([]byte(text), &object) // Any other JSON stays text.
	}
	return object
}

// stepsOf lists the keys or indexes to descend by. It has none unless the sides are containers of one kind, or absent.
func stepsOf(before, after, unknown any) (steps []any) {
	keys, length := map[string]bool{}, 0
	for i, side := range []any{before, after, unknown} {
		switch side := side.(type) {
		case map[string]any:
			for key := range side {
				keys[key] = true
			}
		case []any:
			length = max(length, len(side))
		case nil:
		default:
			if i < 2 {
				return nil
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		steps = append(steps, key)
	}
	for i := range length {
		steps = append(steps, i)
	}
	return steps
}

func isEmpty(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return v == nil
}

var bareKey = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)

func pathTo(path string, step any) string {
	switch key, isKey := step.(string); {
	case !isKey:
		return fmt.Sprintf("%s[%v]", path, step)
	case !bareKey.MatchString(key):
		return fmt.Sprintf("%s[%q]", path, key)
	case path == "":
		return key
	default:
		return path + "." + key
	}
}

func valueOf(v any) *Shown {
	switch text, isText := v.(string); {
	case v == nil:
		return nil
	case text == Redacted || text == RedactedChanged:
		return &Shown{text, true}
	case isText && strings.Contains(text, "\n"):
		return &Shown{Text: text}
	case isText:
		return &Shown{Text: `"` + text + `"`}
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // It came from JSON.
	return &Shown{Text: strings.TrimSpace(encoded.String())}
}
