package session_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestSignInCodeWorksOnceAndItsSessionEnds(t *testing.T) {
	w := ct.New(t)
	code := ct.Get(w.Admin, (*session.Session).CreateSignInCode)
	require.ErrorIs(t, ct.Err(w.Service.AuthenticateSession(t.Context(), code)), model.ErrUnauthorized, "a code is no session")

	secret, err := w.Service.SignIn(t.Context(), code)
	require.NoError(t, err)
	require.ErrorIs(t, ct.Err(w.Service.SignIn(t.Context(), code)), model.ErrUnauthorized)
	require.ErrorIs(t, ct.Err(w.Service.Authenticate(t.Context(), secret)), model.ErrUnauthorized, "a session is no bearer token")
	browser, err := w.Service.AuthenticateSession(t.Context(), secret)
	require.NoError(t, err)
	require.Equal(t, model.AdminUserID, browser.Token().UserID)

	w.Clock.Step(session.SessionLife)
	require.ErrorIs(t, ct.Err(w.Service.AuthenticateSession(t.Context(), secret)), model.ErrUnauthorized)
}
