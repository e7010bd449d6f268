package vcs_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/vcs"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/outbound/githost"
)

const webhookSecret = "hunter2"

func connect(caller ct.Caller, organization string) *model.Connection {
	return ct.Get(caller, func(s *session.Session) (*model.Connection, error) {
		return orgs.CreateConnection(s, organization, ct.Change(func(d *orgs.ConnectionDraft) {
			d.Provider, d.BaseURL, d.WebhookSecret = model.PlainGit, "https://git.example.com", webhookSecret
		}))
	})
}

func following(c *model.Connection, identifier string) func(*workspaces.Draft) {
	return func(d *workspaces.Draft) {
		d.Repository = &model.Repository{Identifier: identifier, TokenID: c.TokenID}
	}
}

// looks returns the workspaces and the repositories that have been queued for a look since the last call.
func looks(w *ct.World) (ids []string) {
	for _, work := range ct.Queued(w, vcs.PollRepository) {
		ids = append(ids, work.WorkspaceID+work.Identifier)
	}
	return ids
}

func TestWorkspaceStartsOverOnlyForAnotherRepository(t *testing.T) {
	w := ct.New(t)
	connection := connect(w.Admin, ct.Organization)
	web := w.Workspace("web", following(connection, "team/web"))
	update := func(change func(*workspaces.Draft)) error {
		return w.Admin.Try(func(s *session.Session) error { return ct.Err(workspaces.Update(s, web.ID, ct.Change(change))) })
	}
	require.Equal(t, []string{web.ID}, looks(w))
	require.NoError(t, update(func(d *workspaces.Draft) { d.Description = "The site" }))
	require.Empty(t, looks(w))
	require.NoError(t, update(func(d *workspaces.Draft) { d.Repository.Branch = "next" }))
	require.Equal(t, []string{"team/web", web.ID}, looks(w))

	foreign := connect(w.OtherOrganization("rival"), "rival")
	require.ErrorContains(t, update(following(foreign, "team/web")), "has no OAuth token")
	require.Equal(t, connection.TokenID, w.Reread(web).Repository.TokenID)

	w.Admin.Do(func(s *session.Session) error { return orgs.DeleteConnection(s, connection.ID) })
	looks(w)
	require.NoError(t, vcs.PollRepositories(t.Context(), w.Service, nil))
	require.Empty(t, looks(w))
}

func TestSignedWebhookPromptsOnlyThatRepositorysFollowers(t *testing.T) {
	w := ct.New(t)
	connection := connect(w.Admin, ct.Organization)
	w.Workspace("web", following(connection, "team/web.git"))
	w.Workspace("web-too", following(connection, "team/web"))
	w.Workspace("other-repository", following(connection, "team/other"))
	w.Workspace("other-host", following(connect(w.Admin, ct.Organization), "team/web"))
	looks(w)
	receive := func(secret string) error {
		return vcs.ReceiveWebhook(t.Context(), w.Service, connection.ID, githost.Webhook{
			Header: http.Header{"X-Gitlab-Token": {secret}}, Body: []byte(`{"project":{"path_with_namespace":"Team/Web"}}`),
		})
	}

	require.ErrorIs(t, receive("wrong"), model.ErrUnauthorized)
	require.Empty(t, looks(w))
	require.NoError(t, receive(webhookSecret))
	require.Equal(t, []string{"team/web"}, looks(w))
}
