package variables

import (
	"context"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/tfeclient"
)

// Store is where remote variables live.
type Store interface {
	list(ctx context.Context) ([]*tfe.Variable, error)
	create(ctx context.Context, v Value) (*tfe.Variable, error)
	update(ctx context.Context, id string, v Value) (*tfe.Variable, error)
	delete(ctx context.Context, id string) error
}

// OfWorkspace returns a workspace's variables.
func OfWorkspace(client *tfeclient.Client, id string) Store {
	return workspaceStore{client.Variables, id}
}

// OfSet returns a variable set's variables.
func OfSet(client *tfeclient.Client, id string) Store {
	return setStore{client.VariableSetVariables, id}
}

type workspaceStore struct {
	api tfe.Variables
	id  string
}

func (s workspaceStore) list(ctx context.Context) ([]*tfe.Variable, error) {
	return tfeclient.All(func(page tfe.ListOptions) (*tfe.VariableList, error) {
		return s.api.List(ctx, s.id, &tfe.VariableListOptions{ListOptions: page})
	})
}

func (s workspaceStore) create(ctx context.Context, v Value) (*tfe.Variable, error) {
	return s.api.Create(ctx, s.id, tfe.VariableCreateOptions{
		Key: &v.Name, Category: &v.Category, Value: &v.Value, Description: &v.Description, HCL: &v.HCL, Sensitive: &v.Sensitive,
	})
}

func (s workspaceStore) update(ctx context.Context, id string, v Value) (*tfe.Variable, error) {
	return s.api.Update(ctx, s.id, id, tfe.VariableUpdateOptions{Value: &v.Value, Description: &v.Description, HCL: &v.HCL, Sensitive: &v.Sensitive})
}

func (s workspaceStore) delete(ctx context.Context, id string) error {
	return s.api.Delete(ctx, s.id, id)
}

type setStore struct {
	api tfe.VariableSetVariables
	id  string
}

func (s setStore) list(ctx context.Context) ([]*tfe.Variable, error) {
	items, err := tfeclient.All(func(page tfe.ListOptions) (*tfe.VariableSetVariableList, error) {
		return s.api.List(ctx, s.id, &tfe.VariableSetVariableListOptions{ListOptions: page})
	})
	all := make([]*tfe.Variable, len(items))
	for i, item := range items {
		all[i] = fromSet(item)
	}
	return all, err
}

func (s setStore) create(ctx context.Context, v Value) (*tfe.Variable, error) {
	created, err := s.api.Create(ctx, s.id, &tfe.VariableSetVariableCreateOptions{
		Key: &v.Name, Category: &v.Category, Value: &v.Value, Description: &v.Description, HCL: &v.HCL, Sensitive: &v.Sensitive,
	})
	return fromSet(created), err
}

func (s setStore) update(ctx context.Context, id string, v Value) (*tfe.Variable, error) {
	updated, err := s.api.Update(ctx, s.id, id, &tfe.VariableSetVariableUpdateOptions{Value: &v.Value, Description: &v.Description, HCL: &v.HCL, Sensitive: &v.Sensitive})
	return fromSet(updated), err
}

func (s setStore) delete(ctx context.Context, id string) error { return s.api.Delete(ctx, s.id, id) }

func fromSet(v *tfe.VariableSetVariable) *tfe.Variable {
	if v == nil {
		return nil
	}
	return &tfe.Variable{
		ID: v.ID, Key: v.Key, Value: v.Value, Description: v.Description, Category: v.Category, HCL: v.HCL, Sensitive: v.Sensitive, VersionID: v.VersionID,
	}
}
