// Package project reconciles the Project kind.
package project

import (
	"context"
	"fmt"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// Setup adds the controller to a manager.
func Setup(env *reconcile.Env, options reconcile.Options) error {
	return reconcile.Register(env, options, reconcile.Kind[*v1alpha2.Project]{
		Steps: func(p *reconcile.Pass, project *v1alpha2.Project) []reconcile.Step {
			k := &Keeper{Pass: p, Spec: &project.Spec}
			ensure := func(ctx context.Context) error {
				err := k.Ensure(ctx)
				if err == nil {
					project.Status.Name = k.remote.Name
				}
				return err
			}
			return []reconcile.Step{{Name: "project", Run: ensure}, {Name: "team access", Run: k.SyncTeamAccess}}
		},
		Ownership: &reconcile.Ownership[*v1alpha2.Project]{
			ID:    func(project *v1alpha2.Project) *string { return &project.Status.ID },
			Names: func(project *v1alpha2.Project) []string { return []string{project.Spec.Name} },
			Shape: func(project *v1alpha2.Project) (teams []string) {
				for _, access := range project.Spec.TeamAccess {
					teams = append(teams, access.Team.ID+access.Team.Name)
				}
				return teams
			},
		},
		Retains: func(project *v1alpha2.Project) bool { return project.Spec.DeletionPolicy == v1alpha2.DeletionRetain },
		Finalize: func(p *reconcile.Pass, project *v1alpha2.Project) []reconcile.Step {
			k := &Keeper{Pass: p, Spec: &project.Spec}
			return []reconcile.Step{{Name: "deleting the project", Run: k.Delete}}
		},
	})
}

// Role is the one in which a Project owns a remote project.
const Role = "project"

// Keeper keeps a remote project for the object of a pass, which is a Project or a Team.
type Keeper struct {
	*reconcile.Pass
	Spec   *v1alpha2.ProjectSpec
	remote *tfe.Project
}

func (k *Keeper) identity() reconcile.Remote[tfe.Project] {
	return reconcile.Remote[tfe.Project]{
		Noun: "project", Name: k.Spec.Name, Adoption: k.Spec.AdoptionPolicy,
		IDOf: func(project *tfe.Project) string { return project.ID },
		Read: k.TFE.Projects.Read,
		Find: k.TFE.FindProject,
		Create: func(ctx context.Context) (*tfe.Project, error) {
			return k.TFE.Projects.Create(ctx, k.Org, tfe.ProjectCreateOptions{Name: k.Spec.Name})
		},
		Preview: k.teamAccessChanges,
	}
}

// Ensure creates, adopts or renames the project.
func (k *Keeper) Ensure(ctx context.Context) (err error) {
	if k.remote, _, err = k.identity().Ensure(ctx, k.Pass); err != nil {
		return err
	}
	if k.remote.Name != k.Spec.Name {
		if k.remote, err = k.TFE.Projects.Update(ctx, k.remote.ID, tfe.ProjectUpdateOptions{Name: &k.Spec.Name}); err != nil {
			return fmt.Errorf("spec.name: %w", err)
		}
	}
	return nil
}

// Delete waits for the project to be empty.
func (k *Keeper) Delete(ctx context.Context) (err error) {
	if k.remote, err = k.identity().Existing(ctx, k.Pass); k.remote == nil {
		return err
	}
	workspaces, err := k.TFE.Workspaces.List(ctx, k.Org, &tfe.WorkspaceListOptions{
		ProjectID: k.remote.ID, ListOptions: tfe.ListOptions{PageSize: 1},
	})
	if err != nil {
		return err
	}
	if len(workspaces.Items) > 0 {
		// They are often being deleted at this moment, and no event about the project tells when they have gone.
		k.Soon()
		return reconcile.Stall(reconcile.ReasonNotEmpty, "Project %s still holds workspaces, such as %q", k.remote.ID, workspaces.Items[0].Name)
	}
	if err := k.awaitVariableSets(ctx); err != nil {
		return err
	}
	err = k.TFE.Projects.Delete(ctx, k.remote.ID)
	if tfeclient.Invalid(err) {
		k.Soon() // It holds Stacks, and no event tells when those have gone either.
	}
	return err
}

// awaitVariableSets keeps a project that has sets of its own, which would be deleted with it.
func (k *Keeper) awaitVariableSets(ctx context.Context) error {
	sets, err := tfeclient.OrNone(tfeclient.AllOf(ctx, k.TFE.VariableSets.ListForProject, k.remote.ID, tfe.VariableSetListOptions{}))
	for _, set := range sets {
		if set.Parent != nil && set.Parent.Project != nil && set.Parent.Project.ID == k.remote.ID {
			k.Soon()
			return reconcile.Stall(reconcile.ReasonNotEmpty, "Project %s still holds variable sets, such as %q", k.remote.ID, set.Name)
		}
	}
	return err
}
