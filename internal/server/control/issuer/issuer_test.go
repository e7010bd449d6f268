package issuer_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/issuer"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestOldKeyStaysPublishedForADay(t *testing.T) {
	const day = 24 * time.Hour
	w := ct.New(t)
	published := func() (ids []string) {
		keys, err := issuer.Keys(t.Context(), trusted.ServiceOf(w.Service))
		require.NoError(t, err)
		for _, key := range keys {
			ids = append(ids, key.ID)
		}
		return ids
	}
	first := published()
	require.Len(t, first, 1)
	w.Clock.Step(89 * day)
	require.Equal(t, first, published())

	w.Clock.Step(2 * day)
	both := published()
	require.Equal(t, first, both[1:], "the new key comes first, and signs")
	w.Clock.Step(day)
	require.Equal(t, both[:1], published())

	owner := w.Bearer(w.Token(model.TokenOrganization, ct.Organization))
	w.Events()
	require.ErrorIs(t, owner.Try(issuer.RotateKey), model.ErrNotFound)
	w.Admin.Do(issuer.RotateKey)
	require.Equal(t, both[:1], published()[1:])
	require.Equal(t, []string{": rotate signing_key"}, w.Audit())

	set, err := issuer.KeySet(t.Context(), w.Service)
	require.NoError(t, err)
	require.Contains(t, string(set), both[0])
	require.NotContains(t, string(set), `"d":`, "the private exponent")
}
