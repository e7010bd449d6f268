package session_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestWriteWithoutAuditEventIsUndone(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	rename := func(s *session.Session) error {
		renamed := *web
		renamed.Name = "renamed"
		return s.Touch(&renamed)
	}
	for name, caller := range map[string]ct.Caller{
		"a user":          w.Admin,
		"a team":          w.Granted("admin", web),
		"an organization": w.Bearer(w.Token(model.TokenOrganization, ct.Organization)),
	} {
		require.ErrorContains(t, caller.Try(rename), "left no audit event", name)
		require.Equal(t, "web", w.Reread(web).Name, name)
	}

	w.Events()
	require.NoError(t, w.Service.Update(t.Context(), session.TheServer, rename))
	require.Equal(t, "renamed", w.Reread(web).Name)
	require.Empty(t, w.Events(), "the server's own chores are not audited")
}
