package workspaces_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestGrantHoldsUntilItIsTakenAway(t *testing.T) {
	w := ct.New(t)
	web, ops := w.Workspace("web"), w.Team("ops", model.OrganizationAccess{})
	w.Events()
	grant := ct.Get(w.Admin, func(s *session.Session) (*model.Grant, error) {
		target := workspaces.GrantTarget{WorkspaceID: web.ID}
		return workspaces.CreateGrant(s, ops.Token().TeamID, target, ct.Set(model.GrantSettings{Access: "write"}))
	})
	require.NoError(t, ct.Refusal(ops, workspaces.Get, web.ID))
	err := ops.Try(func(s *session.Session) error {
		return ct.Err(workspaces.UpdateGrant(s, grant.ID, ct.Set(model.GrantSettings{Access: "admin"})))
	})
	require.ErrorIs(t, err, model.ErrNotFound, "a team cannot raise its own access")

	w.Admin.Do(func(s *session.Session) error { return workspaces.DeleteGrant(s, grant.ID) })
	require.ErrorIs(t, ct.Refusal(ops, workspaces.Get, web.ID), model.ErrNotFound)
	require.Equal(t, []string{
		"acme/web: create grant (team ops gets write on workspace web)",
		"acme/web: destroy grant (team ops loses write on workspace web)",
	}, w.Audit())
}
