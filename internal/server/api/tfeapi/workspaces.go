package tfeapi

import (
	"strings"

	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func workspaceRoutes() []route {
	routes := []route{
		paged("GET /organizations/{id}/workspaces", workspaceResource, listWorkspaces),
		one("POST /organizations/{id}/workspaces", workspaceResource, func(r *request) (*model.Workspace, error) {
			var tags []givenResource
			r.relationship("tags", &tags)
			return r.boundWorkspace(workspaces.Create(r.Session, r.id(), tagNames(tags), r.editWorkspace))
		}),
		paged("GET /workspaces/{id}/resources", resourceResource, listResources),
		one("POST /workspaces/{id}/actions/lock", workspaceResource, func(r *request) (*model.Workspace, error) {
			lock := struct {
				Reason string `json:"reason"`
			}{r.plain.Reason}
			if err := r.patch(&lock); err != nil {
				return nil, err
			}
			return runs.LockWorkspace(r.Session, r.id(), lock.Reason)
		}),
		one("POST /workspaces/{id}/actions/unlock", workspaceResource, byID(runs.UnlockWorkspace)),
		one("POST /workspaces/{id}/actions/force-unlock", workspaceResource, byID(runs.ForceUnlockWorkspace)),
	}
	for _, path := range []string{"/workspaces/{id}", "/organizations/{id}/workspaces/{name}"} {
		routes = append(routes,
			one("GET "+path, workspaceResource, (*request).workspace),
			one("PATCH "+path, workspaceResource, func(r *request) (*model.Workspace, error) {
				w, err := r.workspace()
				if err != nil {
					return nil, err
				}
				return r.boundWorkspace(workspaces.Update(r.Session, w.ID, r.editWorkspace))
			}),
			action("DELETE "+path, func(r *request) error { return r.deleteWorkspace(false) }),
			action("POST "+path+"/actions/safe-delete", func(r *request) error { return r.deleteWorkspace(true) }),
		)
	}
	return routes
}

// workspace reads the workspace that the path names, by id or by name.
func (r *request) workspace() (*model.Workspace, error) {
	if name := r.call.PathValue("name"); name != "" {
		return workspaces.ByName(r.Session, r.id(), name)
	}
	return workspaces.Get(r.Session, r.id())
}

// boundWorkspace gives a workspace the tag bindings and the engine of the request that saved it.
func (r *request) boundWorkspace(w *model.Workspace, err error) (*model.Workspace, error) {
	if err != nil {
		return nil, err
	}
	if r.isTerraformNaming(w.EngineVersion) {
		if err := workspaces.PreferTerraform(r.Session, w); err != nil {
			return nil, err
		}
	}
	return w, r.replaceBindings(w.ID)
}

// isTerraformNaming tells whether the Terraform CLI is at work on a workspace of its own version. It
// gives that version to each workspace that it creates, and does not mean the OpenTofu of the same number.
func (r *request) isTerraformNaming(version string) bool {
	return r.call.Header.Get("Terraform-Version") == version && !strings.HasPrefix(r.call.UserAgent(), "OpenTofu/")
}

func (r *request) deleteWorkspace(safe bool) error {
	w, err := r.workspace()
	if err != nil {
		return err
	}
	return workspaces.Delete(r.Session, w.ID, safe)
}

const byCurrentRun = "current-run.created-at"

// sortedFilter reads the part of a filter that workspaces and Stacks share. Both can be sorted by name.
func (r *request) sortedFilter(otherOrders ...string) (session.WorkspaceFilter, error) {
	order, descending, err := r.order(append([]string{"name"}, otherOrders...)...)
	return session.WorkspaceFilter{
		NameFilter: session.NameFilter{Search: r.query("search[name]")}, ProjectID: r.query("filter[project][id]"),
		ByCurrentRun: order == byCurrentRun, Descending: descending,
	}, err
}

func listWorkspaces(r *request) (model.List[model.Workspace], error) {
	filter, err := r.sortedFilter(byCurrentRun)
	if err != nil {
		return model.List[model.Workspace]{}, err
	}
	filter.Wildcard, filter.CurrentRunStatuses = r.query("search[wildcard-name]"), r.queryList("filter[current-run][status]")
	filter.Tags, filter.ExcludedTags = r.queryList("search[tags]"), r.queryList("search[exclude-tags]")
	filter.Tagged = r.taggedFilter()
	return workspaces.List(r.Session, r.id(), filter, r.page)
}

// overwrites says which settings a workspace chooses itself, rather than taking its organization's default.
type overwrites struct {
	ExecutionMode *bool `json:"execution-mode"`
	AgentPool     *bool `json:"agent-pool"`
}

func (r *request) editWorkspace(draft *workspaces.Draft) error {
	var also struct {
		Overwrites overwrites `json:"setting-overwrites"`
		// Operations is the old way to choose between remote and local.
		Operations *bool `json:"operations"`
	}
	namesPool := r.has("agent-pool-id")
	if err := r.patch(&draft.WorkspaceSettings, &also); err != nil {
		return err
	}
	switch {
	case also.Operations != nil && !*also.Operations:
		draft.ExecutionMode = model.ExecuteLocal
	case also.Operations != nil, also.Overwrites.ExecutionMode != nil && !*also.Overwrites.ExecutionMode:
		draft.ExecutionMode = model.ExecuteRemote
	}
	if draft.ExecutionMode != model.ExecuteAgent && !namesPool {
		draft.AgentPoolID = ""
	}
	if project := r.related("project"); project != "" {
		draft.ProjectID = project
	}
	return nil
}
