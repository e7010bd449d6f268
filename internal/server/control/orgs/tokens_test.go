package orgs_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestTokenEventsNameTheOwner(t *testing.T) {
	w := ct.New(t)
	team := w.Team("ops", model.OrganizationAccess{ManageModules: true})
	w.Admin.Do(func(s *session.Session) error { return orgs.DeleteToken(s, team.Token().ID) })
	w.Token(model.TokenUser, model.AdminUserID)
	w.Token(model.TokenAgent, model.BuiltinPoolID)
	require.Equal(t, []string{
		"acme: create team (holds manage-modules)",
		"acme: create team_token (for team ops)",
		"acme: destroy team_token (for team ops)",
		": create user_token (for user admin)",
		": create agent_token (for agent pool built-in)",
	}, w.Audit())
}

func TestOrganizationTokenReplacesItself(t *testing.T) {
	w := ct.New(t)
	old := w.Token(model.TokenOrganization, ct.Organization)
	w.Events()
	value := ct.Get(w.Bearer(old), func(s *session.Session) (string, error) {
		_, value, err := orgs.CreateToken(s, orgs.TokenOwner{Kind: model.TokenOrganization, ID: ct.Organization}, orgs.TokenDraft{})
		return value, err
	})
	require.ErrorIs(t, ct.Err(w.Service.Authenticate(t.Context(), old)), model.ErrUnauthorized)
	require.Equal(t, ct.Organization, w.Bearer(value).Token().Organization)

	var deeds []string
	for _, e := range w.Events() {
		deeds = append(deeds, e.ActorName+" "+e.Action)
		require.NotContains(t, fmt.Sprint(*e), value)
	}
	require.Equal(t, []string{"api-org-acme create", "api-org-acme destroy"}, deeds)
}

func TestNobodyMakesATokenWithMoreRightsThanTheirOwn(t *testing.T) {
	w := ct.New(t)
	manager := w.Team("managers", model.OrganizationAccess{ManageTeams: true})
	for _, owner := range []orgs.TokenOwner{
		{Kind: model.TokenTeam, ID: owners(w).ID},
		{Kind: model.TokenOrganization, ID: ct.Organization},
		{Kind: model.TokenUser, ID: model.AdminUserID},
		{Kind: model.TokenAgent, ID: model.BuiltinPoolID},
	} {
		err := manager.Try(func(s *session.Session) error {
			_, _, err := orgs.CreateToken(s, owner, orgs.TokenDraft{})
			return err
		})
		require.ErrorIs(t, err, model.ErrNotFound, owner.Kind)
	}
}
