package variables

import (
	"context"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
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
	return workspaceStore{client, id}
}

// OfSet returns a variable set's variables.
func OfSet(client *tfeclient.Client, id string) Store {
	return setStore{client, id}
}

type workspaceStore struct {
	client *tfeclient.Client
	id     string
}

func (s workspaceStore) list(ctx context.Context) ([]*tfe.Variable, error) {
	return s.client.WorkspaceVariables(ctx, s.id)
}

func (s workspaceStore) create(ctx context.Context, v Value) (*tfe.Variable, error) {
	return s.client.Variables.Create(ctx, s.id, tfe.VariableCreateOptions{
		Key: &v.Name, Category: &v.Category, Value: &v.Value, Description: &v.Description, HCL: &v.HCL, Sensitive: &v.Sensitive,
	})
}

func (s workspaceStore) update(ctx context.Context, id string, v Value) (*tfe.Variable, error) {
	return s.client.Variables.Update(ctx, s.id, id, tfe.VariableUpdateOptions{
		Value: &v.Value, Description: &v.Description, HCL: &v.HCL, Sensitive: &v.Sensitive,
	})
}

func (s workspaceStore) delete(ctx context.Context, id string) error {
	return s.client.Variables.Delete(ctx, s.id, id)
}

type setStore struct {
	client *tfeclient.Client
	id     string
}

func (s setStore) list(ctx context.Context) ([]*tfe.Variable, error) {
	return s.client.SetVariables(ctx, s.id)
}

func (s setStore) create(ctx context.Context, v Value) (*tfe.Variable, error) {
	created, err := s.client.VariableSetVariables.Create(ctx, s.id, &tfe.VariableSetVariableCreateOptions{
		Key: &v.Name, Category: &v.Category, Value: &v.Value, Description: &v.Description, HCL: &v.HCL, Sensitive: &v.Sensitive,
	})
	return tfeclient.FromSet(created), err
}

func (s setStore) update(ctx context.Context, id string, v Value) (*tfe.Variable, error) {
	updated, err := s.client.VariableSetVariables.Update(ctx, s.id, id, &tfe.VariableSetVariableUpdateOptions{
		Value: &v.Value, Description: &v.Description, HCL: &v.HCL, Sensitive: &v.Sensitive,
	})
	return tfeclient.FromSet(updated), err
}

func (s setStore) delete(ctx context.Context, id string) error {
	return s.client.VariableSetVariables.Delete(ctx, s.id, id)
}
