package module

import (
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"
)

type entry struct {
	key   string
	line  int
	value *yaml.Node
}

// entries returns a mapping's own entries, and then those that "<<" adds.
func (d *decoder) entries(n *yaml.Node, place string, depth int) (entries []entry, err error) {
	if n.Kind != yaml.MappingNode {
		return nil, problemAt(n.Line, place, "it must be a mapping, with lines of the form KEY: VALUE")
	}
	lines := map[string]int{}
	var merged []*yaml.Node
	for i := 0; i < len(n.Content); i += 2 {
		key, err := d.visit(n.Content[i], place, depth)
		switch value := n.Content[i+1]; {
		case err != nil:
			return nil, err
		case key.Kind != yaml.ScalarNode:
			return nil, problemAt(key.Line, place, "a key must be text")
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case lines[key.Value] != 0:
			return nil, problemAt(key.Line, place, "the key %.60q is also on line %d", key.Value, lines[key.Value])
		default:
			lines[key.Value], entries = key.Line, append(entries, entry{key.Value, key.Line, value})
		}
	}
	for _, other := range merged {
		if other, err = d.visit(other, place, depth+1); err != nil {
			return nil, err
		}
		more, err := d.entries(other, place, depth+1)
		if err != nil {
			return nil, err
		}
		for _, e := range more {
			if lines[e.key] == 0 {
				lines[e.key], entries = e.line, append(entries, e)
			}
		}
	}
	return entries, nil
}

// plainNumber matches the numbers that read the same as text. Others, such as 1.10 or 0644, stay text,
// which the engine turns into a number wherever one is called for.
var plainNumber = regexp.MustCompile(`^(0|-?[1-9]\d{0,99})$|^-?(0|[1-9]\d{0,49})\.\d{0,49}[1-9]$`)

// anyValue reads a value whose shape is the module's affair.
func (d *decoder) anyValue(n *yaml.Node, place string, depth int) (cty.Value, error) {
	member := func(n *yaml.Node) (cty.Value, error) {
		n, err := d.visit(n, place, depth+1)
		if err != nil {
			return cty.NilVal, err
		}
		return d.anyValue(n, place, depth+1)
	}
	switch tag := n.ShortTag(); {
	case n.Kind == yaml.MappingNode:
		entries, err := d.entries(n, place, depth)
		attributes := map[string]cty.Value{}
		for i := 0; i < len(entries) && err == nil; i++ {
			attributes[entries[i].key], err = member(entries[i].value)
		}
		if err != nil {
			return cty.NilVal, err
		}
		return cty.ObjectVal(attributes), nil
	case n.Kind == yaml.SequenceNode:
		items := make([]cty.Value, len(n.Content))
		for i, item := range n.Content {
			var err error
			if items[i], err = member(item); err != nil {
				return cty.NilVal, err
			}
		}
		return cty.TupleVal(items), nil
	case tag == "!!null":
		return cty.NullVal(cty.String), nil
	case tag == "!!bool":
		return cty.BoolVal(strings.EqualFold(n.Value, "true")), nil
	case (tag == "!!int" || tag == "!!float") && plainNumber.MatchString(n.Value):
		return cty.ParseNumberVal(n.Value)
	}
	return cty.StringVal(n.Value), nil
}
