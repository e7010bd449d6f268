// Package schema turns a module's variables into the definition of a kind.
package schema

import (
	"errors"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
)

// Kind is what an Offering serves.
type Kind struct {
	// CRD has the label v1alpha1.LabelOffering, and no owner.
	CRD       *apiextensionsv1.CustomResourceDefinition
	Interface v1alpha1.ModuleInterface
	// LeftToPlan lists the validations that are no rules of the CRD, each with the reason.
	LeftToPlan []string
}

// Generate makes the kind from an Offering and its module's files. Every error is a fault of one of the two.
func Generate(*v1alpha1.Offering, map[string][]byte) (*Kind, error) {
	return nil, errors.ErrUnsupported
}

// Example returns an instance with the required fields, as YAML.
func Example(*Kind) []byte { return nil }

// Checker judges instances as an API server with one CRD would. It is safe for concurrent use.
type Checker struct{}

// NewChecker compiles the rules of a CRD that Generate made.
func NewChecker(*apiextensionsv1.CustomResourceDefinition) (*Checker, error) {
	return nil, errors.ErrUnsupported
}

// Check returns what is wrong with a spec, field by field.
func (*Checker) Check(v1alpha1.InstanceSpec) error { return errors.ErrUnsupported }

// Compare says in words how the fields and outputs of two versions of a kind differ.
func Compare(_, _ *apiextensionsv1.CustomResourceDefinition) []string { return nil }

// Place is what the placeholders in fixed inputs stand for.
type Place struct {
	Name, Namespace, ID string
	// Labels are the namespace's.
	Labels map[string]string
}

// Expand returns the fixed inputs with their placeholders filled in. $$( stands for $( itself.
func Expand(map[string]apiextensionsv1.JSON, Place) (map[string]apiextensionsv1.JSON, error) {
	return nil, errors.ErrUnsupported
}
