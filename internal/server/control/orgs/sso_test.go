package orgs_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestSignInFollowsGroups(t *testing.T) {
	w := ct.New(t)
	w.Admin.Do(func(s *session.Session) error {
		return ct.Err(orgs.CreateTeam(s, ct.Organization, ct.Set(model.TeamSettings{Name: "ops", Visibility: "secret", SSOGroup: "sre"})))
	})
	require.Equal(t, []string{"acme: create team (takes the group sre)"}, w.Audit())
	signIn := func(groups ...string) error {
		return ct.Err(orgs.SignInVerified(t.Context(), w.Service, "dev@example.com", groups))
	}
	members := func() int {
		return ct.Get(w.Admin, func(s *session.Session) (model.List[model.Membership], error) {
			return orgs.Memberships(s, ct.Organization, session.NameFilter{}, model.Page{Number: 1, Size: 10})
		}).Total
	}

	require.ErrorIs(t, signIn("sales"), model.ErrUnauthorized)
	require.NoError(t, signIn("sales", "sre"))
	require.Equal(t, 1, members())
	joined := w.Events()[0]
	require.Equal(t, "acme add_members ops: dev@example.com", joined.Organization+" "+joined.Action+" "+joined.ResourceName)

	require.NoError(t, signIn("sales"))
	require.Zero(t, members(), "the membership goes with its last team")
	require.Equal(t, []string{"acme: remove_members team", ": sign_in user"}, w.Audit())
}
