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
		Steps: func(rp *reconcile.Pass, project *v1alpha2.Project) []reconcile.Step {
			p := &pass{Pass: rp, spec: &project.Spec, status: &project.Status}
			return []reconcile.Step{
				{Name: "project", Run: p.ensure},
				{Name: "team access", Run: p.syncTeamAccess},
			}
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
		Finalize: func(rp *reconcile.Pass, project *v1alpha2.Project) []reconcile.Step {
			p := &pass{Pass: rp, spec: &project.Spec, status: &project.Status}
			return []reconcile.Step{{Name: "deleting the project", Run: p.delete}}
		},
	})
}

// pass is what the steps of one reconciliation share.
type pass struct {
	*reconcile.Pass
	spec   *v1alpha2.ProjectSpec
	status *v1alpha2.ProjectStatus
	remote *tfe.Project
}

func (p *pass) identity() reconcile.Remote[tfe.Project] {
	return reconcile.Remote[tfe.Project]{
		Noun: "project", Name: p.spec.Name, Adoption: p.spec.AdoptionPolicy,
		IDOf: func(project *tfe.Project) string { return project.ID },
		Read: p.TFE.Projects.Read,
		Find: p.TFE.FindProject,
		Create: func(ctx context.Context) (*tfe.Project, error) {
			return p.TFE.Projects.Create(ctx, p.Org, tfe.ProjectCreateOptions{Name: p.spec.Name})
		},
		Preview: p.teamAccessChanges,
	}
}

func (p *pass) ensure(ctx context.Context) (err error) {
	if p.remote, _, err = p.identity().Ensure(ctx, p.Pass); err != nil {
		return err
	}
	if p.remote.Name != p.spec.Name {
		if p.remote, err = p.TFE.Projects.Update(ctx, p.remote.ID, tfe.ProjectUpdateOptions{Name: &p.spec.Name}); err != nil {
			return fmt.Errorf("spec.name: %w", err)
		}
	}
	p.status.Name = p.remote.Name
	return nil
}

func (p *pass) delete(ctx context.Context) (err error) {
	if p.remote, err = p.identity().Existing(ctx, p.Pass); p.remote == nil {
		return err
	}
	workspaces, err := p.TFE.Workspaces.List(ctx, p.Org, &tfe.WorkspaceListOptions{
		ProjectID: p.remote.ID, ListOptions: tfe.ListOptions{PageSize: 1},
	})
	if err != nil {
		return err
	}
	if len(workspaces.Items) > 0 {
		// They are often being deleted at this moment, and no event about the project tells when they have gone.
		p.Soon()
		return reconcile.Stall(reconcile.ReasonNotEmpty, "Project %s still holds workspaces, such as %q", p.remote.ID, workspaces.Items[0].Name)
	}
	if err := p.awaitVariableSets(ctx); err != nil {
		return err
	}
	err = p.TFE.Projects.Delete(ctx, p.remote.ID)
	if tfeclient.Invalid(err) {
		p.Soon() // It holds Stacks, and no event tells when those have gone either.
	}
	return err
}

// awaitVariableSets keeps a project that has sets of its own, which would be deleted with it.
func (p *pass) awaitVariableSets(ctx context.Context) error {
	sets, err := tfeclient.OrNone(tfeclient.AllOf(ctx, p.TFE.VariableSets.ListForProject, p.remote.ID, tfe.VariableSetListOptions{}))
	for _, set := range sets {
		if set.Parent != nil && set.Parent.Project != nil && set.Parent.Project.ID == p.remote.ID {
			p.Soon()
			return reconcile.Stall(reconcile.ReasonNotEmpty, "Project %s still holds variable sets, such as %q", p.remote.ID, set.Name)
		}
	}
	return err
}
