package workspace

import (
	"context"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
)

// stateConsumerChanges leaves the sharing alone unless the spec sets it, or set it before.
func (p *pass) stateConsumerChanges(ctx context.Context) ([]reconcile.Change, error) {
	sharing := p.spec.RemoteStateSharing
	record := reconcile.Change{Apply: func(context.Context) error {
		p.status.ManagesStateConsumers = sharing != nil
		return nil
	}}
	var refs v1alpha2.WorkspaceRefs
	switch {
	case sharing == nil && !p.status.ManagesStateConsumers:
		return nil, nil
	case sharing != nil && sharing.AllWorkspaces:
		return []reconcile.Change{record}, nil
	case sharing != nil:
		refs = sharing.Workspaces
	}
	want, err := p.workspacesByID(ctx, "spec.remoteStateSharing.workspaces", refs)
	if err != nil {
		return nil, err
	}
	have, err := list(ctx, p, len(want), p.TFE.StateConsumers)
	return append(reconcile.Set[*tfe.Workspace, *tfe.Workspace]{
		Noun: "sharing of the state with", Want: want, Have: have,
		Key: func(w *tfe.Workspace) string { return w.ID },
		Create: func(ctx context.Context, _ string, w *tfe.Workspace) error {
			return p.TFE.Workspaces.AddRemoteStateConsumers(ctx, p.remote.ID,
				tfe.WorkspaceAddRemoteStateConsumersOptions{Workspaces: []*tfe.Workspace{w}})
		},
		Delete: func(ctx context.Context, w *tfe.Workspace) error {
			return p.TFE.Workspaces.RemoveRemoteStateConsumers(ctx, p.remote.ID,
				tfe.WorkspaceRemoveRemoteStateConsumersOptions{Workspaces: []*tfe.Workspace{{ID: w.ID}}})
		},
	}.Changes(), record), err
}
