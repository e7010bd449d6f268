package workspace

import (
	"context"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

func (p *pass) tagChanges(context.Context) ([]reconcile.Change, error) {
	if p.fresh {
		return nil, nil
	}
	// HCP Terraform stores tags in lower case.
	want := map[string]string{}
	for _, tag := range p.spec.Tags {
		want[strings.ToLower(tag)] = tag
	}
	// A server may list the keys of key-value tags here too.
	have := slices.DeleteFunc(slices.Clone(p.remote.TagNames), func(tag string) bool { return strings.HasPrefix(tag, tfeclient.ClaimPrefix) })
	return reconcile.Set[string, string]{
		Noun: "tag", Want: want, Have: have, Key: strings.ToLower,
		Create: func(ctx context.Context, _, tag string) error {
			return p.TFE.Workspaces.AddTags(ctx, p.remote.ID, tfe.WorkspaceAddTagsOptions{Tags: []*tfe.Tag{{Name: tag}}})
		},
		Delete: func(ctx context.Context, tag string) error {
			return p.TFE.Workspaces.RemoveTags(ctx, p.remote.ID, tfe.WorkspaceRemoveTagsOptions{Tags: []*tfe.Tag{{Name: tag}}})
		},
	}.Changes(), nil
}
