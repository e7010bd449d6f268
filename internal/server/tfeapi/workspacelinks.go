package tfeapi

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/control"
	"github.com/loam-iac/loam/internal/model"
)

var linkChanges = map[string]control.LinkChange{"POST": control.AddLinks, "DELETE": control.RemoveLinks, "PATCH": control.ReplaceLinks}

func workspaceLinkRoutes() []route {
	const links = " /workspaces/{id}/relationships/"
	routes := []route{
		listed("GET"+links+"tags", tagResource, listTags),
		paged("GET"+links+"remote-state-consumers", workspaceResource, func(r *request) (model.List[model.Workspace], error) {
			return r.StateConsumers(r.id(), r.page)
		}),
		one("PATCH"+links+"ssh-key", workspaceResource, func(r *request) (*model.Workspace, error) {
			var key identifier
			if err := r.patch(&key); err != nil {
				return nil, err
			}
			return r.AssignSSHKey(r.id(), key.ID)
		}),
	}
	for method, change := range linkChanges {
		routes = append(routes,
			action(method+links+"tags", func(r *request) error { return r.ChangeTags(r.id(), change, tagNames(r.list)) }),
			action(method+links+"remote-state-consumers", func(r *request) error { return r.ChangeStateConsumers(r.id(), change, idsOf(r.list)) }),
		)
	}
	return routes
}

func listTags(r *request) ([]*string, error) {
	w, err := r.Workspace(r.id())
	if err != nil {
		return nil, err
	}
	details, err := r.DescribeWorkspace(w)
	search := strings.ToLower(r.query("name"))
	return pointersTo(slices.DeleteFunc(details.Tags, func(tag string) bool { return !strings.Contains(tag, search) })), err
}

func pointersTo(texts []string) []*string {
	pointers := make([]*string, len(texts))
	for i := range texts {
		pointers[i] = &texts[i]
	}
	return pointers
}

// A tag is only its name, and its id is that name after this prefix.
const tagPrefix = "tag-"

func tagResource(_ *request, name *string) (resource, error) {
	return newResource("tags", tagPrefix+*name, map[string]string{"name": *name}, nil), nil
}

// tagNames gives the empty name, which is then refused, to a tag that has neither name nor id.
func tagNames(tags []givenResource) []string {
	names := make([]string, len(tags))
	for i, tag := range tags {
		_ = json.Unmarshal(tag.Attributes["name"], &names[i])
		names[i] = cmp.Or(names[i], strings.TrimPrefix(tag.ID, tagPrefix))
	}
	return names
}
