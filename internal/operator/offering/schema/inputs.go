package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
)

var ownFields = []string{v1alpha1.FieldValuesFrom, v1alpha1.FieldRestartedAt, v1alpha1.FieldDeletionPolicy}

// exposed returns the variables that are fields of the kind, in the order of their names.
func (m *module) exposed(inputs v1alpha1.OfferingInputs) ([]*variable, error) {
	var listed []string
	if inputs.Expose != nil {
		listed = *inputs.Expose
	}
	var faults []error
	for i, name := range listed {
		if m.variables[name] == nil {
			faults = append(faults, fmt.Errorf("spec.inputs.expose[%d]: the module has no variable %q%s", i, name, hint(name, m.variables)))
		} else if _, fixed := inputs.Fixed[name]; fixed {
			faults = append(faults, fmt.Errorf("spec.inputs.expose[%d]: %s is also fixed", i, name))
		}
	}
	var exposed []*variable
	var unset []string
	for _, name := range slices.Sorted(maps.Keys(m.variables)) {
		_, fixed := inputs.Fixed[name]
		switch v := m.variables[name]; {
		case fixed:
		case inputs.Expose != nil && !slices.Contains(listed, name):
			if v.required() {
				unset = append(unset, name)
			}
		case slices.Contains(ownFields, name):
			faults = append(faults, fmt.Errorf(
				"spec.inputs: the variable %s cannot be exposed, as every instance has such a field; fix it, or leave it out of expose", name))
		default:
			exposed = append(exposed, v)
		}
	}
	if len(unset) > 0 {
		faults = append(faults, fmt.Errorf("spec.inputs: expose or fix each variable that has no default: %s", strings.Join(unset, ", ")))
	}
	return exposed, errors.Join(faults...)
}

func (m *module) interfaceOf(exposed []*variable, fixed map[string]apiextensionsv1.JSON) v1alpha1.ModuleInterface {
	var result v1alpha1.ModuleInterface
	for _, name := range slices.Sorted(maps.Keys(m.variables)) {
		v := m.variables[name]
		_, isFixed := fixed[name]
		isExposed := slices.Contains(exposed, v)
		if isExposed {
			result.Exposed = append(result.Exposed, name)
		}
		if v.sensitive && (isExposed || isFixed) {
			result.Sensitive = append(result.Sensitive, name)
		}
		if v.structured() && (isExposed || isFixed && v.sensitive) {
			result.Structured = append(result.Structured, name)
		}
	}
	return result
}

// hint continues an error about a name that is not among the known ones.
func hint[T any](name string, known map[string]T) string {
	names := slices.Sorted(maps.Keys(known))
	if len(names) == 0 {
		return ""
	}
	distance := func(other string) int { return levenshtein.Distance(name, other, nil) }
	if nearest := slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) }); distance(nearest) <= 2 {
		return fmt.Sprintf("; did you mean %s?", nearest)
	}
	if len(names) > 10 {
		return ""
	}
	return "; it has: " + strings.Join(names, ", ")
}
