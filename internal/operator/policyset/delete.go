package policyset

import (
	"context"
	"slices"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/operator/links"
	"github.com/loam-iac/loam/internal/operator/runs"
)

// delete waits for the runs that the set has yet to judge, or holds.
func (p *pass) delete(ctx context.Context) error {
	set, err := p.identity().Existing(ctx, p.Pass)
	if set == nil {
		return err
	}
	users, err := links.WorkspacesThat(ctx, p.Pass, func(w *tfe.Workspace) bool {
		return guards(set, w) && w.CurrentRun != nil && !runs.Finished(w.CurrentRun.Status)
	})
	if err != nil {
		return err
	}
	if err := links.InUse(p.Pass, "The set still guards an unfinished run in", users); err != nil {
		return err
	}
	return p.TFE.PolicySets.Delete(ctx, set.ID)
}

func guards(set *tfe.PolicySet, w *tfe.Workspace) bool {
	among := func(projects []*tfe.Project, workspaces []*tfe.Workspace) bool {
		return links.InProjects(w, ids(projects, func(p *tfe.Project) string { return p.ID })) ||
			slices.ContainsFunc(workspaces, func(listed *tfe.Workspace) bool { return listed.ID == w.ID })
	}
	return (set.Global || among(set.Projects, set.Workspaces)) && !among(set.ProjectExclusions, set.WorkspaceExclusions)
}
