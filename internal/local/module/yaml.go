package module

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"

	"github.com/loam-iac/loam/internal/format/yamlhint"
)

// The limits of a settings file. A value counts each time that an alias repeats it.
const (
	maxSettingsSize = 1 << 20
	maxNesting      = 32
	maxValues       = 100_000
	maxExpandedSize = 8 << 20
)

// decoder fills a struct by its json tags. Unlike a library's, it names each setting by its place, keeps
// that setting's line for later errors, and never quotes a value, which may be a secret.
type decoder struct {
	lines        map[string]int
	values, size int
}

func (d *decoder) decodeDocument(text []byte, into any) error {
	if len(text) > maxSettingsSize {
		return fmt.Errorf("%s is larger than %d MiB", SettingsFile, maxSettingsSize>>20)
	}
	documents := yaml.NewDecoder(bytes.NewReader(text))
	for found := false; ; {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s: %s", SettingsFile, strings.TrimPrefix(yamlhint.Add(err, text).Error(), "yaml: "))
		case isNull(document.Content[0]):
		case found:
			return problemAt(document.Line, "", "a second document begins here; the file takes one")
		default:
			found = true
			if err := d.decode(document.Content[0], reflect.ValueOf(into).Elem(), "", 0); err != nil {
				return yamlhint.Add(err, text)
			}
		}
	}
}

func problemAt(line int, place, format string, args ...any) error {
	if place != "" {
		place = fmt.Sprintf("%.200s: ", place)
	}
	return fmt.Errorf("%s: line %d: %s%s", SettingsFile, line, place, fmt.Sprintf(format, args...))
}

// problem reports a setting at its line, or if it is missing, at that of what should hold it.
func (d *decoder) problem(place, format string, args ...any) error {
	holder := place
	for d.lines[holder] == 0 && holder != "" {
		holder = holder[:max(0, strings.LastIndexAny(holder, ".["))]
	}
	return problemAt(max(1, d.lines[holder]), place, format, args...)
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// visit counts a node against the limits, and returns what it stands for.
func (d *decoder) visit(n *yaml.Node, place string, depth int) (*yaml.Node, error) {
	line := n.Line
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	d.values, d.size = d.values+1, d.size+len(n.Value)
	switch {
	case depth > maxNesting:
		return nil, problemAt(line, place, "it is nested more than %d levels deep", maxNesting)
	case d.values > maxValues || d.size > maxExpandedSize:
		return nil, problemAt(line, "", "the file expands to more than %d values or %d MiB", maxValues, maxExpandedSize>>20)
	case !strings.HasPrefix(n.ShortTag(), "!!"):
		return nil, problemAt(line, place, "a value that begins with ! needs quotes")
	}
	return n, nil
}

func (d *decoder) decode(n *yaml.Node, into reflect.Value, place string, depth int) (err error) {
	if n, err = d.visit(n, place, depth); err != nil {
		return err
	}
	if into.Type() == reflect.TypeFor[cty.Value]() {
		value, err := d.anyValue(n, place, depth)
		into.Set(reflect.ValueOf(value))
		return err
	}
	// A key with nothing after it asks for a section with its defaults.
	if into.Kind() == reflect.Pointer && (!isNull(n) || into.Type().Elem().Kind() == reflect.Struct) {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch kind := into.Kind(); {
	case isNull(n):
	case kind == reflect.Struct || kind == reflect.Map:
		return d.decodeMapping(n, into, place, depth)
	case kind == reflect.Slice && n.Kind != yaml.SequenceNode:
		return problemAt(n.Line, place, "it must be a list")
	case kind == reflect.Slice:
		into.Set(reflect.MakeSlice(into.Type(), len(n.Content), len(n.Content)))
		for i, item := range n.Content {
			place := fmt.Sprintf("%s[%d]", place, i)
			d.lines[place] = item.Line
			if err := d.decode(item, into.Index(i), place, depth+1); err != nil {
				return err
			}
		}
	case n.Kind == yaml.ScalarNode && kind == reflect.String:
		into.SetString(n.Value)
	case n.Kind != yaml.ScalarNode || n.Decode(into.Addr().Interface()) != nil:
		return problemAt(n.Line, place, "it must be %s",
			cmp.Or(map[reflect.Kind]string{reflect.String: "text", reflect.Bool: "true or false"}[kind], "a number"))
	}
	return nil
}

func (d *decoder) decodeMapping(n *yaml.Node, into reflect.Value, place string, depth int) error {
	entries, err := d.entries(n, place, depth)
	if err != nil {
		return err
	}
	var keys []string
	fields := map[string]reflect.Value{}
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(into.Type()))
	} else {
		for _, field := range reflect.VisibleFields(into.Type()) {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
				keys, fields[key] = append(keys, key), into.FieldByIndex(field.Index)
			}
		}
	}
	for _, e := range entries {
		within := strings.TrimPrefix(place+"."+shortened(e.key), ".")
		d.lines[within] = e.line
		if strings.HasPrefix(e.key, "\u00a0") {
			return problemAt(e.line, place, "a key cannot begin with white space")
		}
		target, known := fields[e.key]
		if into.Kind() == reflect.Map {
			target = reflect.New(into.Type().Elem()).Elem()
		} else if !known {
			return problemAt(e.line, place, "unknown key %.60q; %s", e.key, suggest(e.key, keys))
		}
		if err := d.decode(e.value, target, within, depth+1); err != nil {
			return err
		}
		if into.Kind() == reflect.Map {
			into.SetMapIndex(reflect.ValueOf(e.key).Convert(into.Type().Key()), target)
		}
	}
	return nil
}

func shortened(key string) string { return fmt.Sprintf("%.100s", key) }

func suggest(typed string, keys []string) string {
	for _, key := range keys {
		if levenshtein.Distance(strings.ToLower(shortened(typed)), strings.ToLower(key), nil) <= 2 {
			return fmt.Sprintf("did you mean %q?", key)
		}
	}
	return "the keys here are " + strings.Join(keys, ", ")
}
