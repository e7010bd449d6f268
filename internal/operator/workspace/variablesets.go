package workspace

import (
	"context"
	"fmt"
	"slices"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// variableSetChanges detaches only the sets that the status records, and leaves global ones alone.
func (p *pass) variableSetChanges(ctx context.Context) ([]reconcile.Change, error) {
	var changes []reconcile.Change
	workspaces := []*tfe.Workspace{{ID: p.remote.ID}}
	wanted := map[string]bool{}
	for i, ref := range p.spec.VariableSets {
		set, err := p.variableSet(ctx, ref)
		if err != nil {
			return nil, fmt.Errorf("spec.variableSets[%d]: %w", i, err)
		}
		wanted[set.ID] = true
		changes = append(changes, reconcile.Change{Subject: fmt.Sprintf("variable set %q", set.Name), Apply: func(ctx context.Context) error {
			p.recordVariableSet(set)
			if set.Global || p.attached(set) {
				return nil
			}
			return p.TFE.VariableSets.ApplyToWorkspaces(ctx, set.ID, &tfe.VariableSetApplyToWorkspacesOptions{Workspaces: workspaces})
		}})
	}
	for _, recorded := range p.status.VariableSets {
		if wanted[recorded.ID] {
			continue
		}
		changes = append(changes,
			reconcile.Change{Subject: fmt.Sprintf("variable set %q", recorded.Name), Apply: func(ctx context.Context) error {
				set, err := p.TFE.VariableSets.Read(ctx, recorded.ID, nil)
				if err == nil && !set.Global && p.attached(set) {
					err = p.TFE.VariableSets.RemoveFromWorkspaces(ctx, set.ID, &tfe.VariableSetRemoveFromWorkspacesOptions{Workspaces: workspaces})
				} else if tfeclient.NotFound(err) {
					err = nil
				}
				if err == nil {
					p.status.VariableSets = slices.DeleteFunc(p.status.VariableSets, func(s v1alpha2.VariableSetStatus) bool {
						return s.ID == recorded.ID
					})
				}
				return err
			}})
	}
	return changes, nil
}

func (p *pass) variableSet(ctx context.Context, ref v1alpha2.VariableSetRef) (*tfe.VariableSet, error) {
	if ref.ID != "" {
		return p.TFE.VariableSets.Read(ctx, ref.ID, nil)
	}
	return p.TFE.FindVariableSet(ctx, p.Org, ref.Name)
}

func (p *pass) attached(set *tfe.VariableSet) bool {
	return slices.ContainsFunc(set.Workspaces, func(w *tfe.Workspace) bool { return w.ID == p.remote.ID })
}

func (p *pass) recordVariableSet(set *tfe.VariableSet) {
	record := v1alpha2.VariableSetStatus{ID: set.ID, Name: set.Name}
	if i := slices.IndexFunc(p.status.VariableSets, func(s v1alpha2.VariableSetStatus) bool { return s.ID == set.ID }); i >= 0 {
		p.status.VariableSets[i] = record
	} else {
		p.status.VariableSets = append(p.status.VariableSets, record)
	}
}
