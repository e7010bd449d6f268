package control

import (
	"errors"
	"maps"
	"slices"

	"github.com/loam-iac/loam/internal/loamapi"
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/stack/plan"
	"github.com/loam-iac/loam/internal/store"
)

func (s *Session) stack(id string, need model.Permissions) (*model.Workspace, error) {
	w, err := store.Workspaces.Get(s.tx, id)
	if errors.Is(err, model.ErrNotFound) || (err == nil && (!w.IsStack() || !s.Can(w.Scope()).Has(need))) {
		return nil, store.Stacks.NotFound()
	}
	if err == nil {
		s.actedIn = w.Organization
	}
	return w, err
}

// Stack returns the row that holds a Stack's settings.
func (s *Session) Stack(id string) (*model.Workspace, error) { return s.stack(id, model.ReadRuns) }

// Stacks lists the Stacks that the caller may see.
func (s *Session) Stacks(organization string, filter WorkspaceFilter, page model.Page) (model.List[model.Workspace], error) {
	if _, err := s.Organization(organization); err != nil {
		return model.List[model.Workspace]{}, err
	}
	filter.Rows = store.OnlyStacks
	return s.tx.ListWorkspaces(organization, filter, s.rights.visible(organization, model.ReadRuns), page)
}

// LatestStackConfiguration returns the id of that of a Stack which the caller has read.
func (s *Session) LatestStackConfiguration(w *model.Workspace) (string, error) {
	stack, err := store.Stacks.Get(s.tx, w.ID)
	if err != nil {
		return "", err
	}
	return stack.LatestConfigurationID, nil
}

// CreateStack makes a Stack in a project.
func (s *Session) CreateStack(projectID string, edit Edit[WorkspaceDraft]) (*model.Workspace, error) {
	project, err := s.project(projectID, model.CreateWorkspace)
	if err != nil {
		return nil, err
	}
	id := model.NewID("st")
	w, err := s.createWorkspace(&model.Workspace{ID: id, StackID: id, Organization: project.Organization, ProjectID: project.ID}, edit)
	if err != nil {
		return nil, err
	}
	return w, store.Stacks.Insert(s.tx, &model.Stack{ID: id})
}

// UpdateStack changes a Stack's settings. Its components follow it to another pool, project or engine version.
func (s *Session) UpdateStack(id string, edit Edit[WorkspaceDraft]) (*model.Workspace, error) {
	stack, err := s.stack(id, model.AdministerWorkspace)
	if err == nil {
		stack, err = s.updateWorkspace(stack, edit)
	}
	if err != nil {
		return nil, err
	}
	components, err := s.tx.ComponentWorkspaces(id)
	if err != nil {
		return nil, err
	}
	for _, w := range components {
		inherit(w, stack)
		if err := store.Workspaces.Update(s.tx, w); err != nil {
			return nil, err
		}
		if err := s.moveQueuedJobs(w); err != nil {
			return nil, err
		}
	}
	return stack, nil
}

func inherit(component, stack *model.Workspace) {
	component.Organization, component.ProjectID, component.StackID = stack.Organization, stack.ProjectID, stack.ID
	component.ExecutionMode, component.AgentPoolID, component.EngineVersion = stack.ExecutionMode, stack.AgentPoolID, stack.EngineVersion
}

// DeleteStack removes a Stack with all its state. Without force, it refuses one that still manages
// resources. Neither way interrupts an apply.
func (s *Session) DeleteStack(id string, force bool) error {
	stack, err := s.stack(id, model.DeleteWorkspace)
	if err != nil {
		return err
	}
	if err := s.refuseWhileApplying(stack.Scope()); err != nil {
		return err
	}
	resources, err := s.resourcesByDeployment(id)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		if resources[name] > 0 && !force {
			return model.Conflict("deployment %s of the Stack still manages %d resources; destroy them first, or force the deletion", name, resources[name])
		}
	}
	s.notifyWorkspace(stack)
	return s.tx.DeleteWorkspace(stack)
}

func (s *Session) resourcesByDeployment(stackID string) (map[string]int, error) {
	components, err := s.tx.ComponentsOf(stackID, "")
	if err != nil {
		return nil, err
	}
	workspaces, err := s.tx.ComponentWorkspaces(stackID)
	byWorkspace, byDeployment := map[string]int{}, map[string]int{}
	for _, w := range workspaces {
		byWorkspace[w.ID] = w.ResourceCount
	}
	for _, component := range components {
		byDeployment[component.Deployment] += byWorkspace[component.ID]
	}
	return byDeployment, err
}

// FetchStack looks at a Stack's repository now, and plans its head even if that has been planned before.
func (s *Session) FetchStack(id string) (*model.Workspace, error) {
	stack, err := s.stack(id, model.ApplyRuns)
	if err != nil {
		return nil, err
	}
	if stack.Repository == nil {
		return nil, model.Invalid("vcs-repo", "the Stack has no repository")
	}
	s.did("fetch", "stack", stack.ID, stack.Name)
	return stack, s.followRepository(stack, nil)
}

// Deployments lists a Stack's deployments.
func (s *Session) Deployments(stackID string) ([]*model.Deployment, error) {
	if _, err := s.Stack(stackID); err != nil {
		return nil, err
	}
	return s.tx.DeploymentsOf(stackID)
}

// StackOutputs returns each deployment's outputs, sensitive values included.
func (s *Session) StackOutputs(id string) (loamapi.StackOutputs, error) {
	if _, err := s.stack(id, model.ReadOutputs); err != nil {
		return nil, err
	}
	deployments, err := s.tx.DeploymentsOf(id)
	outputs := loamapi.StackOutputs{}
	for _, d := range deployments {
		outputs[d.Name] = plan.Shown(d.Outputs)
	}
	return outputs, err
}
