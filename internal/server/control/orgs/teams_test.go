package orgs_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func owners(w *ct.World) *model.Team {
	return ct.Get(w.Admin, func(s *session.Session) ([]*model.Team, error) {
		return orgs.Teams(s, ct.Organization, session.NameFilter{Names: []string{model.OwnersTeam}})
	})[0]
}

func TestOnlyOwnersGiveRights(t *testing.T) {
	w := ct.New(t)
	manager, ownersID := w.Team("managers", model.OrganizationAccess{ManageTeams: true}), owners(w).ID
	change := func(edit func(*model.TeamSettings)) func(*session.Session) error {
		return func(s *session.Session) error {
			return ct.Err(orgs.UpdateTeam(s, manager.Token().TeamID, ct.Change(edit)))
		}
	}
	for name, use := range map[string]func(*session.Session) error{
		"more access": change(func(team *model.TeamSettings) { team.Access.ManageWorkspaces = true }),
		"a group":     change(func(team *model.TeamSettings) { team.SSOGroup = "everyone" }),
		"a new owner": func(s *session.Session) error {
			return ct.Err(orgs.CreateMembership(s, ct.Organization, "new@example.com", []string{ownersID}))
		},
	} {
		require.ErrorContains(t, manager.Try(use), "only owners", name)
		require.NoError(t, w.Admin.Try(use), name)
	}
	require.ErrorIs(t, w.Admin.Try(func(s *session.Session) error { return orgs.DeleteTeam(s, ownersID) }), model.ErrInvalid)
}
