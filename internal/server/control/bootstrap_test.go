package control_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/control"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestLaterStartReplacesOnlyTheTokensThatItIsGiven(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	start := func(b control.Bootstrap) error {
		generated, err := control.SetUp(t.Context(), w.Service, b)
		require.Empty(t, generated)
		return err
	}
	require.NoError(t, start(control.Bootstrap{Organization: ct.Organization}))
	require.ErrorContains(t, start(control.Bootstrap{AdminToken: "short"}), "at least 8 characters")
	require.NoError(t, w.Admin.Try((*session.Session).RecheckToken))

	require.NoError(t, start(control.Bootstrap{AdminToken: "a new admin token"}))
	require.ErrorIs(t, w.Admin.Try((*session.Session).RecheckToken), model.ErrUnauthorized)
	require.Equal(t, "web", ct.Read(w.Bearer("a new admin token"), workspaces.Get, web.ID).Name)
}
