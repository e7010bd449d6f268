package diff

import (
	"context"
	"fmt"
	"slices"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/module"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/operator/variables"
)

// settleInputs returns the run's variables, which stand in for what the operator would write to the workspace.
// No secret is among them, or stays in the call to be written into its configuration.
func (p *planner) settleInputs(ctx context.Context, w *tfe.Workspace, before, after *module.Call) (run []*tfe.RunVariable, err error) {
	stored, err := p.storedInputs(ctx, w)
	if err != nil {
		return nil, err
	}
	managed := after.Spec.ManagedWorkspace != nil
	for _, v := range slices.Clone(after.Values) {
		have := stored[v.Name]
		switch inWorkspace := managed || v.Stored; {
		case v.Secret() && !inWorkspace:
			return nil, skip("Input %q may come from a Secret, and without managedWorkspace would be written into the configuration.", v.Name)
		case v.Secret():
			if err := p.settleSecret(v, have != nil, before, after); err != nil {
				return nil, err
			}
		case inWorkspace && (have == nil || have.Sensitive || have.HCL != v.HCL || have.Value != v.Value):
			run = append(run, &tfe.RunVariable{Key: v.Name, Value: v.Expression()})
		}
	}
	for _, v := range after.Spec.Variables {
		if managed && v.Value == "" && v.ValueFrom == nil && stored[v.Name] != nil {
			p.caveat("Input %q would lose its value in the workspace. The plan still has that.", v.Name)
		}
	}
	return run, nil
}

func (p *planner) storedInputs(ctx context.Context, w *tfe.Workspace) (map[string]*tfeclient.Variable, error) {
	all, err := p.server.WorkspaceVariables(w.ID).List(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the variables of workspace %q: %w", w.Name, err)
	}
	stored := map[string]*tfeclient.Variable{}
	for _, v := range all {
		if v.Category == tfe.CategoryTerraform {
			stored[v.Key] = v
		}
	}
	return stored, nil
}

// settleSecret leaves a secret to what the workspace has stored.
func (p *planner) settleSecret(v variables.Value, isStored bool, before, after *module.Call) error {
	unchanged := before != nil && slices.ContainsFunc(before.Values, func(old variables.Value) bool {
		return old.Name == v.Name && old.Unread == v.Unread && old.Value == v.Value && old.HCL == v.HCL
	})
	switch {
	case isStored && unchanged:
	case isStored:
		p.caveat("Secret input %q changes. The plan has the value that the workspace has stored.", v.Name)
	case unchanged:
		// The operator has found no value either: its Secret is optional and missing, or it is an output that is null.
		p.caveat("The workspace has no value for input %q, so the plan is made without it.", v.Name)
		after.Values = slices.DeleteFunc(after.Values, func(other variables.Value) bool { return other.Name == v.Name })
		after.Spec.Variables = slices.DeleteFunc(after.Spec.Variables, func(other v1alpha2.ModuleVariable) bool { return other.Name == v.Name })
	default:
		return fmt.Errorf("secret input %q is new, and a plan can use only a secret that the workspace has stored", v.Name)
	}
	return nil
}
