// Package variableset reconciles the VariableSet kind.
package variableset

import (
	"context"
	"fmt"
	"slices"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/operator/variables"
)

// Setup adds the controller to a manager.
func Setup(env *reconcile.Env, options reconcile.Options) error {
	return reconcile.Register(env, options, reconcile.Kind[*v1alpha1.VariableSet]{
		Steps: func(rp *reconcile.Pass, set *v1alpha1.VariableSet) []reconcile.Step {
			p := &pass{Pass: rp, spec: &set.Spec, status: &set.Status}
			return []reconcile.Step{
				{Name: "variables", Run: p.resolveVariables},
				{Name: "variable set", Run: p.sync},
			}
		},
		Ownership: &reconcile.Ownership[*v1alpha1.VariableSet]{
			ID:    func(set *v1alpha1.VariableSet) *string { return &set.Status.ID },
			Names: func(set *v1alpha1.VariableSet) []string { return []string{set.Spec.Name} },
			Shape: func(set *v1alpha1.VariableSet) []string {
				reach := fmt.Sprint(set.Spec.Global, set.Spec.Projects)
				return append(variables.Names(set.Spec.TerraformVariables, set.Spec.EnvironmentVariables), reach)
			},
		},
		Retains: func(set *v1alpha1.VariableSet) bool { return set.Spec.DeletionPolicy == v1alpha2.DeletionRetain },
		Finalize: func(rp *reconcile.Pass, set *v1alpha1.VariableSet) []reconcile.Step {
			p := &pass{Pass: rp, spec: &set.Spec, status: &set.Status}
			return []reconcile.Step{{Name: "deleting the variable set", Run: p.delete}}
		},
		Watches: []reconcile.Watch{variables.ModuleWatch},
	})
}

// pass is what the steps of one reconciliation share.
type pass struct {
	*reconcile.Pass
	spec   *v1alpha1.VariableSetSpec
	status *v1alpha1.VariableSetStatus
	values []variables.Value
}

func (p *pass) identity() reconcile.Remote[tfe.VariableSet] {
	return reconcile.Remote[tfe.VariableSet]{
		Noun: "variable set", Name: p.spec.Name, Adoption: p.spec.AdoptionPolicy,
		IDOf: func(set *tfe.VariableSet) string { return set.ID },
		Read: func(ctx context.Context, id string) (*tfe.VariableSet, error) {
			return p.TFE.VariableSets.Read(ctx, id, nil)
		},
		Find: p.TFE.FindVariableSet,
		// It applies nowhere until it is filled, so that no run sees half of it.
		Create: func(ctx context.Context) (*tfe.VariableSet, error) {
			return p.TFE.VariableSets.Create(ctx, p.Org, &tfe.VariableSetCreateOptions{
				Name: &p.spec.Name, Description: &p.spec.Description, Global: new(false), Priority: &p.spec.Priority,
			})
		},
		Preview: p.changes,
	}
}

func (p *pass) resolveVariables(ctx context.Context) (err error) {
	p.values, err = variables.ResolveBoth(ctx, p.Pass, p.spec.TerraformVariables, p.spec.EnvironmentVariables)
	return err
}

func (p *pass) sync(ctx context.Context) error {
	set, _, err := p.identity().Ensure(ctx, p.Pass)
	if err != nil {
		return err
	}
	changes, err := p.changes(ctx, set)
	if err != nil {
		return err
	}
	return reconcile.Apply(ctx, changes)
}

func (p *pass) changes(ctx context.Context, set *tfe.VariableSet) ([]reconcile.Change, error) {
	values, err := variables.Changes(ctx, p.TFE.SetVariables(set.ID), false, p.values, &p.status.Variables)
	if err != nil {
		return nil, err
	}
	projects, err := p.projectChanges(ctx, set)
	// A global set takes no projects, so they go before it becomes one and come after it ceases to be.
	if p.spec.Global {
		return slices.Concat(values, projects, p.settingsChanges(set)), err
	}
	return slices.Concat(p.settingsChanges(set), values, projects), err
}

func (p *pass) settingsChanges(set *tfe.VariableSet) []reconcile.Change {
	spec := p.spec
	description, _ := tfeclient.SplitDescription(set.Description)
	if set.Name == spec.Name && description == spec.Description && set.Global == spec.Global && set.Priority == spec.Priority {
		return nil
	}
	change := reconcile.Change{Subject: "settings", Apply: func(ctx context.Context) error {
		described, err := p.TFE.WithClaimNote(ctx, set.ID, spec.Description)
		if err != nil {
			return err
		}
		_, err = p.TFE.VariableSets.Update(ctx, set.ID, &tfe.VariableSetUpdateOptions{
			Name: &spec.Name, Description: &described, Global: &spec.Global, Priority: &spec.Priority,
		})
		return err
	}}
	if set.Global && !spec.Global {
		change.Subject, change.Deletes = "its use by every workspace", true
	}
	return []reconcile.Change{change}
}

func (p *pass) projectChanges(ctx context.Context, set *tfe.VariableSet) ([]reconcile.Change, error) {
	want := map[string]*tfe.Project{}
	for i, ref := range p.spec.Projects {
		id, err := p.TFE.ProjectID(ctx, p.Org, tfeclient.Ref(ref))
		if err != nil {
			return nil, fmt.Errorf("spec.projects[%d]: %w", i, err)
		}
		want[id] = &tfe.Project{ID: id}
	}
	return reconcile.Set[*tfe.Project, *tfe.Project]{
		Noun: "its use by project", Want: want, Have: set.Projects,
		Key: func(project *tfe.Project) string { return project.ID },
		Create: func(ctx context.Context, _ string, project *tfe.Project) error {
			return p.TFE.VariableSets.ApplyToProjects(ctx, set.ID, tfe.VariableSetApplyToProjectsOptions{Projects: []*tfe.Project{project}})
		},
		Delete: func(ctx context.Context, project *tfe.Project) error {
			return p.TFE.VariableSets.RemoveFromProjects(ctx, set.ID, tfe.VariableSetRemoveFromProjectsOptions{Projects: []*tfe.Project{project}})
		},
	}.Changes(), nil
}
