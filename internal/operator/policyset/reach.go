package policyset

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// list is one of those that say where a set applies.
type list struct {
	field, relationship string
	want                []tfeclient.Ref
	have                []string
	resolve             func(context.Context, string, tfeclient.Ref) (string, error)
}

func (p *pass) lists(set *tfe.PolicySet) []list {
	projects := func(field, relationship string, want []v1alpha2.ProjectRef, have []*tfe.Project) list {
		return list{field, relationship, refs(want), ids(have, func(p *tfe.Project) string { return p.ID }), p.TFE.ProjectID}
	}
	workspaces := func(field, relationship string, want []v1alpha2.WorkspaceRef, have []*tfe.Workspace) list {
		return list{field, relationship, refs(want), ids(have, func(w *tfe.Workspace) string { return w.ID }), p.TFE.WorkspaceID}
	}
	return []list{
		projects("excludedProjects", "project-exclusions", p.spec.ExcludedProjects, set.ProjectExclusions),
		workspaces("excludedWorkspaces", "workspace-exclusions", p.spec.ExcludedWorkspaces, set.WorkspaceExclusions),
		projects("projects", "projects", p.spec.Projects, set.Projects),
		workspaces("workspaces", "workspaces", p.spec.Workspaces, set.Workspaces),
	}
}

func refs[R v1alpha2.ProjectRef | v1alpha2.WorkspaceRef](given []R) (all []tfeclient.Ref) {
	for _, ref := range given {
		all = append(all, tfeclient.Ref(ref))
	}
	return all
}

func ids[T any](objects []*T, id func(*T) string) (all []string) {
	for _, object := range objects {
		all = append(all, id(object))
	}
	return all
}

// reachChanges returns the entries to add to the lists, and those to remove.
func (p *pass) reachChanges(ctx context.Context, set *tfe.PolicySet) (added, removed []reconcile.Change, err error) {
	named := map[string]string{}
	for _, l := range p.lists(set) {
		want := map[string]string{}
		for i, ref := range l.want {
			// Whoever may rename a project or a workspace must not get out from under the set that way.
			for _, id := range l.have {
				if ref.Name != "" && p.status.Named[id] == ref.Name {
					want[id], named[id] = id, ref.Name
				}
			}
			id, err := l.resolve(ctx, p.Org, ref)
			switch {
			case err == nil:
				if want[id] = id; ref.Name != "" && !strings.HasPrefix(l.field, "excluded") {
					named[id] = ref.Name
				}
			case tfeclient.NotFound(err) && slices.Contains(slices.Collect(maps.Values(named)), ref.Name):
			case tfeclient.NotFound(err):
				p.missing = cmp.Or(p.missing, fmt.Errorf("spec.%s[%d]: %w", l.field, i, err))
			default:
				return nil, nil, fmt.Errorf("spec.%s[%d]: %w", l.field, i, err)
			}
		}
		for _, change := range (reconcile.Set[string, string]{
			Noun: "its entry in " + strings.ReplaceAll(l.relationship, "-", " "), Want: want, Have: l.have,
			Key: func(id string) string { return id },
			Create: func(ctx context.Context, _, id string) error {
				return p.TFE.LinkPolicySet(ctx, set.ID, l.relationship, id, true)
			},
			Delete: func(ctx context.Context, id string) error {
				return p.TFE.LinkPolicySet(ctx, set.ID, l.relationship, id, false)
			},
		}).Changes() {
			if change.Deletes {
				removed = append(removed, change)
			} else {
				added = append(added, change)
			}
		}
	}
	p.status.Named = named
	return added, removed, nil
}
