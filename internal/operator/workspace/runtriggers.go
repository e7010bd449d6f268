package workspace

import (
	"context"
	"fmt"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

func (p *pass) runTriggerChanges(ctx context.Context) ([]reconcile.Change, error) {
	want, err := p.workspacesByID(ctx, "spec.runTriggers", p.spec.RunTriggers)
	if err != nil {
		return nil, err
	}
	have, err := list(ctx, p, len(want), p.TFE.InboundTriggers)
	return reconcile.Set[*tfe.Workspace, *tfe.RunTrigger]{
		Noun: "run trigger from", Want: want, Have: have,
		Key: func(t *tfe.RunTrigger) string {
			if t.SourceableChoice == nil || t.SourceableChoice.Workspace == nil {
				return t.SourceableName
			}
			return t.SourceableChoice.Workspace.ID
		},
		Create: func(ctx context.Context, _ string, source *tfe.Workspace) error {
			_, err := p.TFE.RunTriggers.Create(ctx, p.remote.ID, tfe.RunTriggerCreateOptions{Sourceable: source})
			return err
		},
		Delete: func(ctx context.Context, t *tfe.RunTrigger) error { return p.TFE.RunTriggers.Delete(ctx, t.ID) },
	}.Changes(), err
}

func (p *pass) workspacesByID(ctx context.Context, field string, refs v1alpha2.WorkspaceRefs) (map[string]*tfe.Workspace, error) {
	workspaces := map[string]*tfe.Workspace{}
	for i, ref := range refs {
		id, err := p.TFE.WorkspaceID(ctx, p.Org, tfeclient.Ref(ref))
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", field, i, err)
		}
		workspaces[id] = &tfe.Workspace{ID: id}
	}
	return workspaces, nil
}
