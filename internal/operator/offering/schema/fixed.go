package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	strictjson "sigs.k8s.io/json"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
)

const fixedField = "spec.inputs.fixed."

// checkFixed quotes no value, since one may be a secret that was put in the wrong place.
func (m *module) checkFixed(fixed map[string]apiextensionsv1.JSON) error {
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(fixed)) {
		if v := m.variables[name]; v != nil {
			faults = append(faults, v.checkFixed(rawOf(fixed[name])))
		} else {
			faults = append(faults, fmt.Errorf("%s%s: the module has no such variable%s", fixedField, name, hint(name, m.variables)))
		}
	}
	return errors.Join(faults...)
}

// rawOf undoes JSON's habit of holding null as nothing.
func rawOf(value apiextensionsv1.JSON) []byte {
	if len(value.Raw) == 0 {
		return []byte("null")
	}
	return value.Raw
}

func (v *variable) checkFixed(raw []byte) error {
	field := fixedField + v.Name
	varies := false
	raw, err := replacePlaceholders(raw, func(name string) (string, error) {
		varies = true
		return "$(" + name + ")", nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	if v.sensitive {
		var input v1alpha1.SecretInput
		unknown, err := strictjson.UnmarshalStrict(raw, &input)
		if err != nil || len(unknown) > 0 || input.SecretKeyRef.Name == "" || input.SecretKeyRef.Key == "" {
			return fmt.Errorf("%s: the variable is sensitive, so it takes only {secretKeyRef: {name: NAME, key: KEY}}", field)
		}
		return nil
	}
	var given ctyjson.SimpleJSONValue
	if err := given.UnmarshalJSON(raw); err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	if given.IsNull() && !v.nullable && v.required() {
		return fmt.Errorf("%s: the variable cannot be null", field)
	}
	if err := conforms(given.Value, v.Type, field); err != nil || varies || given.IsNull() && !v.nullable {
		return err
	}
	if err := v.accepts(given.Value); err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	return nil
}

// accepts converts a value as the engine does, and puts it to the validations that can be evaluated.
func (v *variable) accepts(given cty.Value) error {
	if v.Defaults != nil && !given.IsNull() {
		given = v.Defaults.Apply(given)
	}
	given, err := convert.Convert(given, v.Type)
	if err != nil {
		return err
	}
	for _, check := range v.validations {
		if v.Refuses(check.condition, given) {
			return errors.New(v.messageOf(check).Text)
		}
	}
	return nil
}

// conforms is as strict as an instance's schema. The engine would drop a misspelt attribute, and take 1.10 for the text "1.1".
func conforms(given cty.Value, want cty.Type, field string) error {
	has := given.Type()
	switch {
	case given.IsNull() || want == cty.DynamicPseudoType || has.Equals(want):
		return nil
	case want.IsPrimitiveType() && has == cty.String && hasPlaceholder(given.AsString()):
		// A label may hold a number or a bool.
		return nil
	case want.IsObjectType() && has.IsObjectType():
		return objectConforms(given, want, field)
	case want.IsMapType() && has.IsObjectType(), (want.IsListType() || want.IsSetType() || want.IsTupleType()) && has.IsTupleType():
		return elementsConform(given, want, field)
	}
	return fmt.Errorf("%s: the module takes %s, and this is %s", field, inWords(want), inWords(has))
}

func objectConforms(given cty.Value, want cty.Type, field string) error {
	var faults []error
	for key, attribute := range given.Elements() {
		if name := key.AsString(); want.HasAttribute(name) {
			faults = append(faults, conforms(attribute, want.AttributeType(name), field+"."+name))
		} else {
			faults = append(faults, fmt.Errorf("%s.%s: the object has no such attribute%s", field, name, hint(name, want.AttributeTypes())))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(want.AttributeTypes())) {
		if !want.AttributeOptional(name) && !given.Type().HasAttribute(name) {
			faults = append(faults, fmt.Errorf("%s.%s: the attribute is required", field, name))
		}
	}
	return errors.Join(faults...)
}

func elementsConform(given cty.Value, want cty.Type, field string) error {
	if want.IsTupleType() && want.Length() != given.LengthInt() {
		return fmt.Errorf("%s: the module takes %d elements, and these are %d", field, want.Length(), given.LengthInt())
	}
	var first error
	at := 0
	for key, element := range given.Elements() {
		place := field + "[" + asJSON(key) + "]"
		if want.IsTupleType() {
			first = cmp.Or(first, conforms(element, want.TupleElementType(at), place))
		} else {
			first = cmp.Or(first, conforms(element, want.ElementType(), place))
		}
		at++
	}
	return first
}

func inWords(typ cty.Type) string {
	switch {
	case typ.IsPrimitiveType():
		return "a " + typ.FriendlyName()
	case typ.IsObjectType() || typ.IsMapType():
		return "a mapping"
	}
	return "a list"
}
