package schema

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	openapi "k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
)

// Checker judges instances as an API server with one CRD would. It is safe for concurrent use.
type Checker struct {
	structure *structural.Structural
	types     openapi.SchemaValidator
	rules     *cel.Validator
}

// NewChecker compiles the rules of a CRD's spec.
func NewChecker(crd *apiextensionsv1.CustomResourceDefinition) (*Checker, error) {
	spec, has := rootOf(crd).Properties["spec"]
	if !has {
		return nil, errors.New("the CRD has no schema for a spec")
	}
	internal, structure, err := structureOf(&spec)
	if err != nil {
		return nil, fmt.Errorf("reading the schema of %s: %w", crd.Name, err)
	}
	types, _, err := openapi.NewSchemaValidator(internal)
	if err != nil {
		return nil, fmt.Errorf("reading the schema of %s: %w", crd.Name, err)
	}
	return &Checker{structure: structure, types: types, rules: cel.NewValidator(structure, false, celconfig.PerCallLimit)}, nil
}

func structureOf(schema *props) (*apiextensions.JSONSchemaProps, *structural.Structural, error) {
	internal := &apiextensions.JSONSchemaProps{}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(schema, internal, nil); err != nil {
		return nil, nil, err
	}
	structure, err := structural.NewStructural(internal)
	return internal, structure, err
}

// Check returns what is wrong with a spec, field by field.
func (c *Checker) Check(spec v1alpha1.InstanceSpec) error {
	_, err := c.Complete(spec)
	return err
}

// Complete is Check, and returns the spec as the API server would store it: with its defaults.
func (c *Checker) Complete(spec v1alpha1.InstanceSpec) (map[string]any, error) {
	fields := map[string]any{}
	if len(spec) > 0 {
		encoded, err := json.Marshal(spec)
		if err != nil {
			return nil, err
		}
		if err := utiljson.Unmarshal(encoded, &fields); err != nil {
			return nil, err
		}
	}
	var faults []string
	unknown := pruning.PruneWithOptions(fields, c.structure, false, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	for _, path := range unknown {
		faults = append(faults, "spec."+path+": there is no such field")
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(fields, c.structure)
	defaulting.Default(fields, c.structure)
	at := field.NewPath("spec")
	found := openapi.ValidateCustomResource(at, fields, c.types)
	// Rules take the types for granted.
	if len(found) == 0 {
		found, _ = c.rules.Validate(context.Background(), at, c.structure, fields, nil, celconfig.RuntimeCELCostBudget)
	}
	for _, fault := range found {
		faults = append(faults, describe(fault))
	}
	if len(faults) == 0 {
		return fields, nil
	}
	slices.Sort(faults)
	return nil, errors.New(strings.Join(slices.Compact(faults), "; "))
}

// describe leaves out the value, which the new version may hold to be sensitive.
func describe(fault *field.Error) string {
	if fault.Type == field.ErrorTypeRequired {
		return fault.Field + ": it is required"
	}
	return fault.Field + ": " + strings.TrimPrefix(fault.Detail, strings.TrimPrefix(fault.Field, "spec.")+" in body ")
}
