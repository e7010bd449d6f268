package session_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/session"
)

func TestLinkIsForOneObjectAndExpires(t *testing.T) {
	w := ct.New(t)
	link := ct.Get(w.Admin, func(s *session.Session) (string, error) { return s.Sign(session.LinkState, "sv-one"), nil })
	for _, altered := range []string{strings.Replace(link, "sv-one", "sv-two", 1), "put-" + link, link + "A", ""} {
		require.ErrorIs(t, ct.Err(w.Service.AuthenticateLink(altered)), session.ErrBadLink, altered)
	}

	w.Clock.Step(session.LinkLife - time.Second)
	require.Equal(t, "sv-one", w.Link(link).Link().ID)
	w.Clock.Step(time.Second)
	require.ErrorIs(t, ct.Err(w.Service.AuthenticateLink(link)), session.ErrBadLink)
}
