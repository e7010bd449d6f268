package session_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
)

func TestListenerSeesTheChangeAndItsErrorUndoesIt(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	w.Events()
	errRefused := errors.New("refused")
	var heard []string
	refuse := func(s *session.Session, change session.WorkspaceChange) error {
		stored, err := workspaces.Get(s, web.ID)
		require.NoError(t, err)
		heard = append(heard, change.Before.Name, stored.Name)
		return errRefused
	}
	service := session.NewService(w.Service.Store, w.Service.Config, session.Hooks{
		WorkspaceChanged: []func(*session.Session, session.WorkspaceChange) error{refuse, refuse},
	})

	err := service.Update(t.Context(), w.Admin.Caller, func(s *session.Session) error {
		return ct.Err(workspaces.Update(s, web.ID, ct.Change(func(d *workspaces.Draft) { d.Name = "renamed" })))
	})
	require.ErrorIs(t, err, errRefused)
	require.Equal(t, []string{"web", "renamed"}, heard, "the second listener is not told")
	require.Equal(t, "web", w.Reread(web).Name)
	require.Empty(t, w.Events())
}
