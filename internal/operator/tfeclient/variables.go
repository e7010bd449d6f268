package tfeclient

import (
	"context"
	"net/http"
	"net/url"

	tfe "github.com/hashicorp/go-tfe"
)

// Variable is a workspace's or a set's. Of go-tfe's two types, this one does not take its owner for a workspace.
type Variable = tfe.VariableSetVariable

// Variables are those of one workspace or one set, which the API tells apart only by their path.
type Variables struct {
	client *tfe.Client
	path   string
}

// WorkspaceVariables returns a workspace's own variables.
func (c *Client) WorkspaceVariables(id string) Variables {
	return Variables{c.Client, "workspaces/" + url.PathEscape(id) + "/vars"}
}

// SetVariables returns a variable set's variables.
func (c *Client) SetVariables(id string) Variables {
	return Variables{c.Client, "varsets/" + url.PathEscape(id) + "/relationships/vars"}
}

// List returns all of them.
func (vs Variables) List(ctx context.Context) ([]*Variable, error) {
	return All(func(page tfe.ListOptions) (*tfe.VariableSetVariableList, error) {
		list := &tfe.VariableSetVariableList{}
		return list, Do(ctx, vs.client, http.MethodGet, vs.path, &page, list)
	})
}

// Create adds one.
func (vs Variables) Create(ctx context.Context, v *Variable) (*Variable, error) {
	created := &Variable{}
	return created, Do(ctx, vs.client, http.MethodPost, vs.path, &tfe.VariableCreateOptions{
		Key: &v.Key, Category: &v.Category, Value: &v.Value, Description: &v.Description, HCL: &v.HCL, Sensitive: &v.Sensitive,
	}, created)
}

// Update leaves the key and the category as they are.
func (vs Variables) Update(ctx context.Context, id string, v *Variable) (*Variable, error) {
	updated := &Variable{}
	return updated, Do(ctx, vs.client, http.MethodPatch, vs.path+"/"+url.PathEscape(id), &tfe.VariableUpdateOptions{
		Value: &v.Value, Description: &v.Description, HCL: &v.HCL, Sensitive: &v.Sensitive,
	}, updated)
}

// Delete removes one.
func (vs Variables) Delete(ctx context.Context, id string) error {
	return Do(ctx, vs.client, http.MethodDelete, vs.path+"/"+url.PathEscape(id), nil, nil)
}
