package pools_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/pools"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestSilentAgentFreesItsPlaceUnderTheLimit(t *testing.T) {
	w := ct.New(t)
	token := w.Bearer(w.Token(model.TokenAgent, newPool(w).ID))
	w.Admin.Do(func(s *session.Session) error { return orgs.SetAgentLimit(s, ct.Organization, 1) })
	first, err := token.Register()
	require.NoError(t, err)
	expire := func() bool {
		return ct.Get(token, func(s *session.Session) (bool, error) {
			silent, err := pools.SilentAgents(trusted.Of(s), s.Now)
			return len(silent) > 0, errors.Join(err, pools.ExpireAgent(trusted.Of(s), first.ID, s.Now))
		})
	}

	w.Clock.Step(89 * time.Second)
	require.False(t, expire())
	require.ErrorContains(t, ct.Err(token.Register()), "limit of 1 agents")

	w.Clock.Step(2 * time.Second)
	require.True(t, expire())
	require.NoError(t, ct.Err(token.Register()))
	err = token.Try(func(s *session.Session) error { return ct.Err(pools.CheckIn(trusted.Of(s), first.ID)) })
	require.ErrorIs(t, err, model.ErrNotFound, "its place is taken")
}

func TestOnlyALiveAgentTokenRegisters(t *testing.T) {
	w := ct.New(t)
	revoked := w.Bearer(w.Token(model.TokenAgent, newPool(w).ID))
	w.Admin.Do(func(s *session.Session) error { return orgs.DeleteToken(s, revoked.Token().ID) })
	require.ErrorIs(t, ct.Err(revoked.Register()), model.ErrUnauthorized)
	require.ErrorIs(t, ct.Err(w.Admin.Register()), model.ErrUnauthorized)
}
