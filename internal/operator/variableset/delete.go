package variableset

import (
	"context"
	"fmt"
	"slices"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/operator/links"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

func (p *pass) delete(ctx context.Context) error {
	set, err := p.identity().Existing(ctx, p.Pass)
	if set == nil {
		return err
	}
	users, err := p.users(ctx, set)
	if err != nil {
		return err
	}
	if err := links.InUse(p.Pass, "The set is still used by", users); err != nil {
		return err
	}
	return p.TFE.VariableSets.Delete(ctx, set.ID)
}

// users names the workspaces that attach the set, and those that inherit it and have resources to plan or to destroy with
// it. The spec says who inherits, so that a person can still take the set away from them by editing that.
func (p *pass) users(ctx context.Context, set *tfe.VariableSet) ([]string, error) {
	projects, err := links.ProjectIDs(ctx, p.Pass, p.spec.Projects)
	if err != nil || (!p.spec.Global && len(projects)+len(set.Workspaces) == 0) {
		return nil, err
	}
	producers, err := links.WaitingProducers(ctx, p.Pass)
	if err != nil {
		return nil, err
	}
	users, err := links.WorkspacesThat(ctx, p.Pass, func(w *tfe.Workspace) bool {
		attaches := slices.ContainsFunc(set.Workspaces, func(attached *tfe.Workspace) bool { return attached.ID == w.ID })
		inherits := p.spec.Global || links.InProjects(w, projects)
		busy := w.CurrentRun != nil && !runs.Finished(w.CurrentRun.Status)
		uses := attaches || (inherits && (w.ResourceCount > 0 || busy))
		return uses && !slices.Contains(producers, w.ID)
	})
	if err != nil || !p.TFE.IsLoam() {
		return users, err
	}
	stacks, err := p.stacksWithResources(ctx, projects, producers)
	return append(users, stacks...), err
}

func (p *pass) stacksWithResources(ctx context.Context, projects, except []string) (names []string, err error) {
	stacks, err := tfeclient.OrNone(tfeclient.AllOf(ctx, p.TFE.Stacks.List, p.Org, tfe.StackListOptions{}))
	for _, stack := range stacks {
		inherits := p.spec.Global || (stack.Project != nil && slices.Contains(projects, stack.Project.ID))
		if !inherits || slices.Contains(except, stack.ID) {
			continue
		}
		p.Follow(stack.ID)
		seen, err := p.TFE.StackStatus(ctx, stack.ID)
		if err != nil {
			return nil, fmt.Errorf("reading Stack %q: %w", stack.Name, err)
		}
		if slices.ContainsFunc(seen.Deployments, func(d loamapi.Deployment) bool { return d.Resources > 0 }) {
			names = append(names, fmt.Sprintf("Stack %q", stack.Name))
		}
	}
	return names, err
}
