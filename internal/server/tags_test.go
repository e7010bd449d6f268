package server_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"
)

func TestTagsAndTagBindings(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		bind := func(pairs ...string) (bindings []*tfe.TagBinding) {
			for _, pair := range pairs {
				key, value, _ := strings.Cut(pair, "=")
				bindings = append(bindings, &tfe.TagBinding{Key: key, Value: value})
			}
			return bindings
		}
		project := must(w.api.Projects.Create(w.ctx, org, tfe.ProjectCreateOptions{Name: "Shop", TagBindings: bind("env=prod", "team=shop")}))
		web := w.workspace("web", func(o *tfe.WorkspaceCreateOptions) { o.Project, o.Tags = project, []*tfe.Tag{{Name: "blue"}} })
		db := w.workspace("db", func(o *tfe.WorkspaceCreateOptions) { o.Project, o.TagBindings = project, bind("env=dev", "backup") })
		tagged := func(pairs ...string) []string {
			return names(must(w.api.Workspaces.List(w.ctx, org, &tfe.WorkspaceListOptions{TagBindings: bind(pairs...)})))
		}
		require.Equal(t, []string{"web"}, tagged("env=prod", "team=shop"))
		require.Equal(t, []string{"db", "web"}, tagged("env"))
		require.Equal(t, []string{"db"}, tagged("backup"))
		require.Len(t, must(w.api.Projects.List(w.ctx, org, &tfe.ProjectListOptions{TagBindings: bind("team=shop")})).Items, 1)

		require.Len(t, must(w.api.Workspaces.AddTagBindings(w.ctx, db.ID, tfe.WorkspaceAddTagBindingsOptions{TagBindings: bind("env=test")})),
			2)
		read := must(w.api.Workspaces.ReadByIDWithOptions(w.ctx, db.ID, &tfe.WorkspaceReadOptions{
			Include: []tfe.WSIncludeOpt{tfe.WSEffectiveTagBindings},
		}))
		var effective []string
		for _, binding := range read.EffectiveTagBindings {
			effective = append(effective, binding.Key+"="+binding.Value)
		}
		require.Equal(t, []string{"backup=", "env=test", "team=shop"}, effective)
		require.ErrorContains(t,
			failure(w.api.Projects.AddTagBindings(w.ctx, project.ID, tfe.ProjectAddTagBindingsOptions{TagBindings: bind("a=1", "a=2")})), "twice")
		require.Len(t, must(w.api.Projects.ListTagBindings(w.ctx, project.ID)), 2)
		require.NoError(t, w.api.Workspaces.DeleteAllTagBindings(w.ctx, db.ID))
		require.Empty(t, must(w.api.Workspaces.ListTagBindings(w.ctx, db.ID)))
		require.Len(t, must(w.api.Workspaces.ListEffectiveTagBindings(w.ctx, db.ID)), 2)

		blue := must(w.api.OrganizationTags.List(w.ctx, org, &tfe.OrganizationTagsListOptions{Query: "BL"})).Items[0]
		require.NoError(t, w.api.OrganizationTags.AddWorkspaces(w.ctx, blue.ID, tfe.AddWorkspacesToTagOptions{WorkspaceIDs: []string{db.ID}}))
		require.Equal(t, 2, must(w.api.OrganizationTags.List(w.ctx, org, nil)).Items[0].InstanceCount)
		require.Empty(t, must(w.api.OrganizationTags.List(w.ctx, org, &tfe.OrganizationTagsListOptions{Filter: web.ID})).Items)
		require.NoError(t, w.api.OrganizationTags.Delete(w.ctx, org, tfe.OrganizationTagsDeleteOptions{IDs: []string{blue.ID}}))
		require.Empty(t, must(w.api.Workspaces.ListTags(w.ctx, web.ID, nil)).Items)
	})
}
