package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/loam-iac/loam/internal/operator/offering/schema/condition"
)

// candidate is a validation on its way into the schema.
type candidate struct {
	variable *variable
	validation
	rule     apiextensionsv1.ValidationRule
	patterns []condition.Pattern
	cost     uint64
	// obstacle is why it cannot be a rule.
	obstacle error
}

// addValidations adds the rules that the API server takes to the fields of a spec, and lists the other validations.
func addValidations(spec *props, exposed []*variable) (leftToPlan []string, err error) {
	var candidates []*candidate
	for _, v := range exposed {
		for _, check := range v.validations {
			if c := v.translate(check); c.rule.Rule != "" || c.obstacle != nil {
				candidates = append(candidates, c)
			}
		}
	}
	if err := afford(spec, candidates); err != nil {
		return nil, err
	}
	for _, c := range candidates {
		field := spec.Properties[c.variable.Name]
		if c.obstacle == nil {
			field.XValidations = append(field.XValidations, c.rule)
		} else {
			leftToPlan = append(leftToPlan, c.leave(&field))
		}
		spec.Properties[c.variable.Name] = field
	}
	return leftToPlan, nil
}

func (v *variable) translate(check validation) *candidate {
	c := &candidate{variable: v, validation: check}
	if v.sensitive {
		c.obstacle = errors.New("the value is in a Secret")
		return c
	}
	rule, err := v.Translate(check.condition)
	message := v.messageOf(check)
	c.rule = apiextensionsv1.ValidationRule{Rule: rule.CEL, Message: message.Text, MessageExpression: message.CEL}
	c.patterns, c.obstacle = rule.Patterns, err
	return c
}

func (v *variable) messageOf(check validation) condition.Message {
	message := v.Message(check.message)
	message.Text = cmp.Or(message.Text, "the module's validation at "+placeOf(check.at)+" refuses this value")
	return message
}

// leave puts into a field what can be checked without the rule, and returns the entry for LeftToPlan.
func (c *candidate) leave(field *props) string {
	entry := fmt.Sprintf("%s (%s): %v", c.variable.Name, placeOf(c.at), c.obstacle)
	for _, pattern := range c.patterns {
		addPattern(field, pattern.Path, pattern.Regexp)
	}
	if len(c.patterns) > 0 {
		entry += "; its regular expression is checked, without the module's message"
	}
	return entry
}

func addPattern(schema *props, path []string, pattern string) {
	switch {
	case len(path) > 0 && path[0] == condition.Elements:
		addPattern(elementOf(schema), path[1:], pattern)
	case len(path) > 0:
		property := schema.Properties[path[0]]
		addPattern(&property, path[1:], pattern)
		schema.Properties[path[0]] = property
	case schema.Pattern == "" || schema.Pattern == pattern:
		schema.Pattern = pattern
	case !slices.ContainsFunc(schema.AllOf, func(other props) bool { return other.Pattern == pattern }):
		schema.AllOf = append(schema.AllOf, props{Pattern: pattern})
	}
}
