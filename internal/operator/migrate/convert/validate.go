package convert

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/crds"
)

// Objects returns the Workspace, and the Module if there is one.
func (r *Result) Objects() []client.Object {
	if r.Module == nil {
		return []client.Object{r.Workspace}
	}
	return []client.Object{r.Workspace, r.Module}
}

// Validate checks the objects as an API server with loam's CRDs would. Its errors quote no value.
func (r *Result) Validate(ctx context.Context) error {
	if len(r.refusals) > 0 {
		return errors.New(strings.Join(r.refusals, "; "))
	}
	all, err := validators()
	if err != nil {
		return err
	}
	var problems []string
	for _, obj := range r.Objects() {
		kind := obj.GetObjectKind().GroupVersionKind().Kind
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		if err != nil {
			return err
		}
		found := metavalidation.ValidateObjectMetaAccessor(obj, obj.GetNamespace() != "", metavalidation.NameIsDNSSubdomain,
			field.NewPath("metadata"))
		for _, problem := range append(found, all[kind].check(ctx, fields)...) {
			detail := strings.TrimPrefix(problem.Detail, problem.Field+" in body ")
			problems = append(problems, fmt.Sprintf("the new %s's %s: %s", kind, problem.Field, detail))
		}
	}
	if len(problems) > 0 {
		return errors.New(strings.Join(problems, "; "))
	}
	return nil
}

type validator struct {
	structure *schema.Structural
	openAPI   validation.SchemaValidator
	rules     *cel.Validator
}

func (v validator) check(ctx context.Context, fields map[string]any) field.ErrorList {
	defaulting.Default(fields, v.structure)
	problems := validation.ValidateCustomResource(nil, fields, v.openAPI)
	if len(problems) == 0 {
		problems, _ = v.rules.Validate(ctx, nil, v.structure, fields, nil, celconfig.RuntimeCELCostBudget)
	}
	return problems
}

var validators = sync.OnceValues(func() (map[string]validator, error) {
	all, err := crds.All()
	if err != nil {
		return nil, err
	}
	byKind := map[string]validator{}
	for _, crd := range all {
		kind := crd.Spec.Names.Kind
		if kind != "Workspace" && kind != "Module" {
			continue
		}
		var props apiextensions.JSONSchemaProps
		if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema,
			&props, nil); err != nil {
			return nil, err
		}
		var v validator
		if v.structure, err = schema.NewStructural(&props); err != nil {
			return nil, err
		}
		if v.openAPI, _, err = validation.NewSchemaValidator(&props); err != nil {
			return nil, err
		}
		v.rules = cel.NewValidator(v.structure, true, celconfig.PerCallLimit)
		byKind[kind] = v
	}
	return byKind, nil
})
