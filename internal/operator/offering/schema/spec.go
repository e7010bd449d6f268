package schema

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
)

// specSchema returns the schema of an instance's spec, without the module's validations.
func specSchema(exposed []*variable) props {
	spec := props{Type: "object", Description: "The module's inputs.", Properties: map[string]props{
		v1alpha1.FieldRestartedAt: text("Change this to any new text, such as the time, to run the instance again."),
		v1alpha1.FieldDeletionPolicy: {
			Type: "string", Enum: []apiextensionsv1.JSON{{Raw: []byte(`"retain"`)}},
			Description: "Keep the infrastructure when the instance is deleted, whatever the Offering says.",
		},
	}}
	var open []string
	for _, v := range exposed {
		spec.Properties[v.Name] = v.schema()
		switch {
		case v.sensitive && v.required():
			spec.Required = append(spec.Required, v.Name)
		case v.required():
			spec.XValidations = append(spec.XValidations, requiredRule(v.Name))
		}
		if !v.sensitive {
			open = append(open, v.Name)
		}
	}
	if len(open) > 0 {
		spec.Properties[v1alpha1.FieldValuesFrom] = valuesFromSchema(open)
		spec.XValidations = append(spec.XValidations, notBothRule(open))
	}
	return spec
}

const fromSecret = "Sensitive, so it comes from a Secret."

func (v *variable) schema() props {
	schema, paragraphs := typeSchema(v.Type, v.Defaults), []string{strings.TrimSpace(v.description)}
	// Only against another default does null say more than leaving the field out.
	schema.Nullable = v.nullable && !v.required() && v.fallback != "null"
	if v.deprecated != "" {
		paragraphs = append(paragraphs, "Deprecated: "+v.deprecated)
	}
	switch {
	case v.sensitive:
		schema = object("", map[string]props{"secretKeyRef": keyRef("Secret")})
		paragraphs = append(paragraphs, fromSecret)
	case v.required():
		paragraphs = append(paragraphs, "Required, here or in valuesFrom.")
	default:
		paragraphs = append(paragraphs, defaultIs(v.fallback))
	}
	schema.Description = strings.TrimSpace(strings.Join(paragraphs, "\n\n"))
	return schema
}

// valuesFromSchema is a map with a rule for its keys. A property for each input would make a large CRD several times larger.
func valuesFromSchema(names []string) props {
	source := props{Type: "object", MinProperties: new(int64(1)), MaxProperties: new(int64(1)), Properties: map[string]props{
		"configMapKeyRef": keyRef("ConfigMap"),
		"outputRef": object("An output of another instance, or of a Module, in this namespace.", map[string]props{
			"kind":   text("Module, a kind of this group such as Network, or one of another such as Network.network.example.com."),
			"name":   text("Its name."),
			"output": text("Name of the output."),
		}),
	}}
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	known := "k in [" + strings.Join(quoted, ",") + "]"
	const fault = "is no input, or is a sensitive one"
	schema := mapOf(source)
	schema.Description = "Inputs whose values come from elsewhere, by name. Each has exactly one of configMapKeyRef and outputRef."
	schema.MaxProperties = new(int64(maxValuesFrom))
	schema.XValidations = apiextensionsv1.ValidationRules{{
		Rule: "self.all(k, " + known + ")", Message: "a name " + fault,
		MessageExpression: `"%s ` + fault + `".format([self.filter(k, !(` + known + `))[0]])`,
	}}
	return schema
}

// maxValuesFrom keeps the rules about valuesFrom cheap, however many inputs there are.
const maxValuesFrom = 256

// The rules of the spec go through dyn, as the type that CEL has for it lacks the fields of the type any.

func requiredRule(name string) apiextensionsv1.ValidationRule {
	key, escapable := apiservercel.Escape(name)
	if !escapable {
		key = name
	}
	return apiextensionsv1.ValidationRule{
		Rule:      fmt.Sprintf("dyn(self)[?%q].hasValue() || has(self.valuesFrom) && %q in self.valuesFrom", key, name),
		FieldPath: "." + name, Reason: new(apiextensionsv1.FieldValueRequired), Message: "set it here or in valuesFrom",
	}
}

func notBothRule(names []string) apiextensionsv1.ValidationRule {
	given := "dyn(self)[?k].hasValue()"
	if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, "__") }) {
		given = `dyn(self)[?k.replace("__", "__underscores__")].hasValue()`
	}
	const fault = "is also set in the spec itself"
	return apiextensionsv1.ValidationRule{
		Rule: "!has(self.valuesFrom) || !self.valuesFrom.exists(k, " + given + ")", FieldPath: ".valuesFrom", Message: "an input " + fault,
		MessageExpression: `"%s ` + fault + `".format([self.valuesFrom.filter(k, ` + given + `)[0]])`,
	}
}

func keyRef(kind string) props {
	fields := map[string]props{"name": text("Name of the " + kind + "."), "key": text("The key.")}
	return object("A key of a "+kind+" in this namespace.", fields)
}

func text(description string) props {
	return props{Type: "string", MinLength: new(int64(1)), Description: description}
}

// object requires all of its fields.
func object(description string, fields map[string]props) props {
	return props{Type: "object", Description: description, Properties: fields, Required: slices.Sorted(maps.Keys(fields))}
}
