package control_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/control"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/session"
)

func TestLinkServesOnlyItsPurpose(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	require.NoError(t, w.Admin.PushState(web, 1, "a"))
	sign := func(purpose string) string {
		stateID := w.Reread(web).CurrentStateID
		return ct.Get(w.Admin, func(s *session.Session) (string, error) { return s.Sign(purpose, stateID), nil })
	}

	content := ct.Get(w.Link(sign(session.LinkState)), control.LinkedContent)
	state, err := io.ReadAll(w.Service.Open(t.Context(), content))
	require.NoError(t, err)
	require.Equal(t, ct.State(1, "a"), string(state))

	require.ErrorIs(t, w.Send(sign(session.LinkState), strings.NewReader(ct.State(2))), session.ErrBadLink)
	for _, caller := range []ct.Caller{w.Link(sign(session.LinkUploadState)), w.Link(sign(session.LinkLog)), w.Admin} {
		require.ErrorIs(t, caller.Try(func(s *session.Session) error { return ct.Err(control.LinkedContent(s)) }), session.ErrBadLink)
	}
}
