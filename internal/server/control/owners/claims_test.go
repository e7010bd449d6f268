package owners_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/owners"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestSwapNeedsTheLastHolderAndTheRightToTheRole(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	planner := w.Granted("plan", web)
	w.Events()
	for _, step := range []struct {
		caller                 ct.Caller
		role, previous, holder string
		refusal                error
	}{
		{planner, "settings", "", "a", model.ErrNotFound},
		{planner, loamapi.RoleModule, "", "a", nil},
		{w.Admin, loamapi.RoleModule, "", "b", model.ErrConflict},
		{w.Admin, loamapi.RoleModule, "a", "a", nil},
		{w.Admin, loamapi.RoleModule, "a", "b", nil},
		{planner, loamapi.RoleModule, "a", "", model.ErrConflict},
		{w.Admin, "No Role", "", "c", model.ErrInvalid},
		{w.Admin, "settings", "", "c", nil},
		{w.Admin, "settings", "c", "", nil},
	} {
		err := step.caller.Try(func(s *session.Session) error {
			return owners.Swap(s, web.ID, step.role, loamapi.ClaimSwap{Previous: step.previous, Holder: step.holder})
		})
		require.ErrorIs(t, err, step.refusal, "%s from %q to %q", step.role, step.previous, step.holder)
	}
	require.Equal(t, loamapi.Claims{loamapi.RoleModule: "b"}, ct.Read(planner, owners.Claims, web.ID))
	require.Equal(t, []string{
		"acme/web: update claim (held by a)", "acme/web: update claim (held by b)",
		"acme/web: update claim (held by c)", "acme/web: update claim (held by nobody)",
	}, w.Audit())
	require.ErrorIs(t, ct.Refusal(w.OtherOrganization("rival"), owners.Claims, web.ID), model.ErrNotFound)
}
