package module

import (
	"cmp"
	"context"
	"fmt"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/variables"
)

func (p *pass) declaredVariables() v1alpha2.Variables {
	list := make(v1alpha2.Variables, len(p.Spec.Variables))
	for i, v := range p.Spec.Variables {
		list[i] = v1alpha2.Variable{Name: v.Name, Value: v.Value, ValueFrom: v.ValueFrom, HCL: v.HCL, Sensitive: v.Sensitive}
	}
	return list
}

func (p *pass) resolveVariables(ctx context.Context) (err error) {
	p.Values, err = variables.Resolve(ctx, p.Pass, variables.ModuleField, tfe.CategoryTerraform, p.declaredVariables())
	p.Revision = revision(p.object.Generation, p.Values)
	return err
}

// Propose returns the Spec, the Values and the Pin that a Module would run with.
func Propose(ctx context.Context, view *reconcile.Pass, m *v1alpha2.Module) (*Call, error) {
	p := newPass(view, m)
	if err := p.resolveVariables(ctx); err != nil {
		return nil, err
	}
	return &p.Call, nil
}

// revision changes with everything that calls for a new run.
func revision(generation int64, values []variables.Value) string {
	return fmt.Sprintf("%d/%s", generation, variables.Revision(values))
}

// pin changes with everything that calls for fetching the module anew.
func pin(spec *v1alpha2.ModuleSpec) string {
	return reconcile.Digest(spec.Module.Source, spec.Module.Version, spec.RestartedAt)
}

// upgrade recognises what the HCP Terraform Operator uploaded and ran, so that neither is done again.
func upgrade(m *v1alpha2.Module) {
	cv, run := m.Status.ConfigurationVersion, m.Status.Run
	if cv == nil || cv.Revision != "" {
		return
	}
	cv.Revision = revision(m.Status.ObservedGeneration, nil)
	if run != nil && run.ID != "" && cmp.Or(run.ConfigurationVersion, cv.ID) == cv.ID {
		m.Status.RunRevision, run.Type = cv.Revision, v1alpha2.RunApply
		if run.ID == m.Status.DestroyRunID {
			run.Type = v1alpha2.RunDestroy
		}
	}
}
