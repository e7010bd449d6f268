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

	exposed []*variable
}

// Generate makes the kind from an Offering and its module's files. Every error is a fault of one of the two.
func Generate(o *v1alpha1.Offering, files map[string][]byte) (*Kind, error) {
	m, err := readModule(files, usesTofu(o))
	if err != nil {
		return nil, err
	}
	exposed, inputsErr := m.exposed(o.Spec.Inputs)
	outputs, outputsErr := m.published(o.Spec.Outputs)
	sources, providersErr := m.providerSources(o.Spec.Providers)
	if err := errors.Join(inputsErr, m.checkFixed(o.Spec.Inputs.Fixed), outputsErr, providersErr); err != nil {
		return nil, err
	}
	kind := &Kind{exposed: exposed, Interface: m.interfaceOf(exposed, o.Spec.Inputs.Fixed)}
	kind.Interface.Outputs, kind.Interface.ProviderSources = outputs, sources

	spec := specSchema(exposed)
	if kind.LeftToPlan, err = addValidations(&spec, exposed); err != nil {
		return nil, err
	}
	kind.CRD = definition(o, spec, m.statusSchema(outputs))
	if err := shrink(kind.CRD); err != nil {
		return nil, err
	}
	return kind, nil
}

func usesTofu(o *v1alpha1.Offering) bool {
	for _, v := range o.Spec.ManagedWorkspace.EnvironmentVariables {
		if v.Name == "LOAM_ENGINE" && v.Value == "terraform" {
			return false
		}
	}
	return true
}
