package agentpool

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// statesScope tells whether the spec says who may use the pool.
func (r *reconciler) statesScope() bool {
	spec := &r.obj.Spec
	return spec.OrganizationScoped != nil || len(spec.AllowedProjects)+len(spec.AllowedWorkspaces)+len(spec.ExcludedWorkspaces) > 0
}

// organizationScoped is nil where the spec leaves that to loam's server.
func (r *reconciler) organizationScoped() *bool {
	switch spec := &r.obj.Spec; {
	case spec.OrganizationScoped != nil:
		return spec.OrganizationScoped
	case len(spec.AllowedProjects)+len(spec.AllowedWorkspaces) > 0:
		return new(false)
	case r.TFE.IsLoam():
		return nil
	}
	return new(true)
}

// syncScope comes before the tokens, so that no agent serves a pool that is open to more than its spec says.
// Without a scope in the spec it keeps the lists that were set by other means, and only closes a pool that is open to all.
func (r *reconciler) syncScope(ctx context.Context) error {
	status := &r.obj.Status
	managed := r.statesScope() || status.Scoped
	openByDefault := r.TFE.IsLoam() && r.pool.OrganizationScoped
	if !managed && !openByDefault {
		return nil
	}
	have, err := r.TFE.ReadPoolScope(ctx, r.pool.ID)
	if err != nil {
		return err
	}
	// The allowed lists of an open pool had no effect, and would now shut out those who use it.
	want := tfeclient.PoolScope{Excluded: have.Excluded}
	if managed {
		if want, err = r.wantedLists(ctx, have); err != nil {
			return err
		}
	}
	want.Organization = r.organizationScoped()
	if !reflect.DeepEqual(want, have) {
		if err := r.TFE.SetPoolScope(ctx, r.pool.ID, want); err != nil {
			return fmt.Errorf("setting who may use the pool: %w", err)
		}
	}
	status.Scoped = r.statesScope()
	return nil
}

// wantedLists leaves out what does not exist, as a pool must be narrowed whether or not all that it allows is there yet.
func (r *reconciler) wantedLists(ctx context.Context, have tfeclient.PoolScope) (want tfeclient.PoolScope, err error) {
	spec := &r.obj.Spec
	projects, err := resolveRefs(ctx, r, "allowedProjects", spec.AllowedProjects, have.Projects, r.TFE.ProjectID)
	if err != nil {
		return want, err
	}
	workspaces, err := resolveRefs(ctx, r, "allowedWorkspaces", spec.AllowedWorkspaces, have.Workspaces, r.TFE.WorkspaceID)
	if err != nil {
		return want, err
	}
	missing := r.missing
	excluded, err := resolveRefs(ctx, r, "excludedWorkspaces", spec.ExcludedWorkspaces, nil, r.TFE.WorkspaceID)
	if err != nil {
		return want, err
	}
	if r.missing != nil {
		r.Soon() // No event that this object follows tells when it appears.
	}
	r.missing = missing // An excluded workspace need not exist.
	for _, id := range have.Excluded {
		name := r.obj.Status.Excluded[id]
		if name != "" && slices.Contains(spec.ExcludedWorkspaces, v1alpha2.WorkspaceRef{Name: name}) {
			excluded[id] = name
		}
	}
	r.obj.Status.Excluded = excluded
	r.obj.Status.Allowed = maps.Clone(projects)
	maps.Copy(r.obj.Status.Allowed, workspaces)
	ids := func(named map[string]string) []string { return slices.Sorted(maps.Keys(named)) }
	return tfeclient.PoolScope{Projects: ids(projects), Workspaces: ids(workspaces), Excluded: ids(excluded)}, nil
}

// resolveRefs returns the references' names by their IDs, and notes the first that does not exist.
// Of those that the pool allows, one that was renamed is kept until the spec is put right.
func resolveRefs[R v1alpha2.ProjectRef | v1alpha2.WorkspaceRef](
	ctx context.Context, r *reconciler, field string, refs []R, allowed []string,
	resolve func(context.Context, string, tfeclient.Ref) (string, error),
) (map[string]string, error) {
	named := map[string]string{}
	for i, given := range refs {
		ref := tfeclient.Ref(given)
		id, err := resolve(ctx, r.Org, ref)
		switch {
		case err == nil:
			named[id] = ref.Name
		case tfeclient.NotFound(err):
			r.missing = cmp.Or(r.missing, fmt.Errorf("spec.%s[%d]: %w", field, i, err))
			for _, id := range allowed {
				if ref.Name != "" && r.obj.Status.Allowed[id] == ref.Name {
					named[id] = ref.Name
				}
			}
		default:
			return nil, fmt.Errorf("spec.%s[%d]: %w", field, i, err)
		}
	}
	return named, nil
}

// checkScope reports what the scope names in vain, once the pool serves the rest.
func (r *reconciler) checkScope(context.Context) error { return r.missing }
