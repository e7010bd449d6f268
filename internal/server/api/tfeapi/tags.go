package tfeapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func tagRoutes() []route {
	const ofWorkspace = " /workspaces/{id}/relationships/tags"
	routes := []route{
		listed("GET"+ofWorkspace, tagResource, listTags),
		listed("GET /organizations/{id}/tags", tagUseResource, func(r *request) ([]*model.TagUse, error) {
			return workspaces.OrganizationTags(r.Session, r.id(), r.query("q"), r.query("filter[exclude][taggable][id]"))
		}),
		action("DELETE /organizations/{id}/tags", func(r *request) error {
			return workspaces.DeleteTags(r.Session, r.id(), tagNames(r.items()))
		}),
		action("POST /tags/{id}/relationships/workspaces", tagWorkspaces),
	}
	for method, change := range linkChanges {
		routes = append(routes,
			action(method+ofWorkspace, func(r *request) error { return workspaces.ChangeTags(r.Session, r.id(), change, tagNames(r.items())) }))
	}
	for _, owner := range []string{" /workspaces/{id}", " /projects/{id}"} {
		routes = append(routes,
			whole("GET"+owner+"/tag-bindings", bindingResource, byID(workspaces.TagBindings)),
			whole("GET"+owner+"/effective-tag-bindings", effectiveBindingResource, byID(workspaces.EffectiveTagBindings)),
			whole("PATCH"+owner+"/tag-bindings", bindingResource, func(r *request) ([]*model.TagBinding, error) {
				if err := r.bindTags(r.id(), session.AddLinks, r.items()); err != nil {
					return nil, err
				}
				return workspaces.TagBindings(r.Session, r.id())
			}),
		)
	}
	return routes
}

func listTags(r *request) ([]*string, error) {
	w, err := workspaces.Get(r.Session, r.id())
	if err != nil {
		return nil, err
	}
	details, err := workspaces.Describe(r.Session, w)
	search := strings.ToLower(r.query("name"))
	return pointersTo(slices.DeleteFunc(details.Tags, func(tag string) bool { return !strings.Contains(tag, search) })), err
}

func tagWorkspaces(r *request) error {
	name, isTag := strings.CutPrefix(r.id(), tagPrefix)
	if !isTag || len(r.items()) == 0 {
		return model.NotFound("tag or workspace")
	}
	for _, id := range idsOf(r.items()) {
		if err := workspaces.ChangeTags(r.Session, id, session.AddLinks, []string{name}); err != nil {
			return err
		}
	}
	return nil
}

func pointersTo[T any](values []T) []*T {
	pointers := make([]*T, len(values))
	for i := range values {
		pointers[i] = &values[i]
	}
	return pointers
}

// A tag is only its name, and its id is that name after this prefix.
const tagPrefix = "tag-"

func tagResource(_ *request, name *string) (resource, error) {
	return newResource("tags", tagPrefix+*name, named{*name}, nil), nil
}

func tagUseResource(r *request, use *model.TagUse) (resource, error) {
	return newResource("tags", tagPrefix+use.Name, use, inOrganization(r.id())), nil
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

func (r *request) bindTags(ownerID string, change session.LinkChange, given []givenResource) error {
	pairs := make([]model.TagPair, len(given))
	for i, binding := range given {
		if err := patchStruct(reflect.ValueOf(&pairs[i]).Elem(), binding.Attributes, "tag-bindings."); err != nil {
			return err
		}
	}
	return workspaces.BindTags(r.Session, ownerID, change, pairs)
}

// replaceBindings follows the creation or change of a workspace or a project, if that request has tag bindings.
func (r *request) replaceBindings(ownerID string) error {
	var given []givenResource
	if !r.relationship("tag-bindings", &given) {
		return nil
	}
	return r.bindTags(ownerID, session.ReplaceLinks, given)
}

// taggedFilter reads the pairs that the items of a list must have.
func (r *request) taggedFilter() (pairs []model.TagPair) {
	for i := range model.MaxTagBindings {
		name := fmt.Sprintf("filter[tagged][%d]", i)
		if r.parameters.Has(name + "[key]") {
			pairs = append(pairs, model.TagPair{Key: r.query(name + "[key]"), Value: r.query(name + "[value]")})
		}
	}
	return pairs
}

func (r *request) effectiveBindings(ownerID string) (relationship, error) {
	return onRequest(r, "effective-tag-bindings", effectiveBindingResource, func() ([]*model.TagBinding, error) {
		return workspaces.EffectiveTagBindings(r.Session, ownerID)
	})
}

func bindingResource(_ *request, b *model.TagBinding) (resource, error) {
	return newResource("tag-bindings", b.ID, b.TagPair, nil), nil
}

func effectiveBindingResource(_ *request, b *model.TagBinding) (resource, error) {
	return newResource("effective-tag-bindings", "e"+b.ID, b.TagPair, nil), nil
}
