package schema

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"sigs.k8s.io/yaml"

	"github.com/loam-iac/loam/internal/format/hclvalue"
	"github.com/loam-iac/loam/internal/operator/offering/schema/condition"
)

// Example returns an instance with the required fields, as YAML.
func Example(kind *Kind) []byte {
	spec := map[string]cty.Value{}
	for _, v := range kind.exposed {
		if v.required() {
			spec[v.Name] = v.example()
		}
	}
	fields, _ := yaml.JSONToYAML([]byte(asJSON(cty.ObjectVal(map[string]cty.Value{"spec": cty.ObjectVal(spec)})))) // It is valid JSON.
	crd := kind.CRD.Spec
	return fmt.Appendf(nil, "apiVersion: %s/%s\nkind: %s\nmetadata:\n  name: example\n%s",
		crd.Group, crd.Versions[0].Name, crd.Names.Kind, fields)
}

// maxGuesses bounds the search for a value that a variable's validations accept.
const maxGuesses = 20

// example tries the constants in the variable's conditions, among which an allowed value often is.
func (v *variable) example() cty.Value {
	if v.sensitive {
		key := map[string]cty.Value{"name": cty.StringVal("example"), "key": cty.StringVal(strings.Map(inKey, v.Name))}
		return cty.ObjectVal(map[string]cty.Value{"secretKeyRef": cty.ObjectVal(key)})
	}
	guesses := []cty.Value{cty.StringVal("example"), cty.True}
	collect := func(node *hclsyntax.LiteralValueExpr) {
		if guess, is := literalOf(node, node.Val.Type()); is {
			guesses = append(guesses, guess)
		}
	}
	for _, check := range v.validations {
		hclvalue.EachNode(check.condition, collect)
		for _, traversal := range check.condition.Variables() {
			if local := v.Locals[condition.NameAfterRoot(traversal)]; local != nil && traversal.RootName() == "local" {
				hclvalue.EachNode(local, collect)
			}
		}
	}
	for _, guess := range guesses[:min(len(guesses), maxGuesses)] {
		if value := sample(v.Type, guess); v.accepts(value) == nil {
			return value
		}
	}
	return sample(v.Type, guesses[0])
}

// inKey replaces what the key of a Secret cannot have.
func inKey(c rune) rune {
	if c > '~' {
		return '_'
	}
	return c
}

// sample returns a small value of a type, with the guess wherever that fits.
func sample(typ cty.Type, guess cty.Value) cty.Value {
	switch {
	case typ == guess.Type():
		return guess
	case typ == cty.Number:
		return cty.NumberIntVal(1)
	case typ == cty.Bool:
		return cty.False
	case typ.IsListType() || typ.IsSetType():
		return cty.TupleVal([]cty.Value{sample(typ.ElementType(), guess)})
	case typ.IsMapType():
		return cty.ObjectVal(map[string]cty.Value{"example": sample(typ.ElementType(), guess)})
	case typ.IsTupleType():
		var elements []cty.Value
		for _, element := range typ.TupleElementTypes() {
			elements = append(elements, sample(element, guess))
		}
		return cty.TupleVal(elements)
	case typ.IsObjectType():
		attributes := map[string]cty.Value{}
		for name, attribute := range typ.AttributeTypes() {
			if !typ.AttributeOptional(name) {
				attributes[name] = sample(attribute, guess)
			}
		}
		return cty.ObjectVal(attributes)
	}
	return cty.StringVal("example")
}
