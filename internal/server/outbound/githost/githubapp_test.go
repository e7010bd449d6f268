package githost

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/outbound/githost/githosttest"
	"github.com/loam-iac/loam/test/testtools"
)

func TestAppKeepsItsTokenUntilItIsOldOrRejected(t *testing.T) {
	site, pool := githosttest.StartGitHub(t), NewPool(&http.Client{})
	site.CreateRepository(t, "one", githosttest.Private)
	site.CreateRepository(t, "two", githosttest.Private)
	open := func(identifier, key string) Host {
		connection := model.ConnectionSettings{Provider: site.Provider, APIRoot: site.APIURL, AppID: githosttest.AppID}
		return testtools.Must(pool.Open(connection, model.ConnectionKeySettings{AppKey: key}, identifier))(t)
	}
	token := func(identifier string) string {
		return testtools.Must(open(identifier, githosttest.AppKey()).GitToken(t.Context()))(t)
	}
	first := token("team/one")
	require.Equal(t, first, token("team/two"))
	require.Equal(t, 2, site.TakeCounts().API)

	_, err := open("team/one", "another key").GitToken(t.Context())
	require.ErrorContains(t, err, "github-app-key is not an RSA private key")
	_, err = open("elsewhere/one", githosttest.AppKey()).GitToken(t.Context())
	require.ErrorIs(t, err, ErrNotFound)

	site.Fail(http.StatusUnauthorized)
	_, err = open("team/one", githosttest.AppKey()).IsPublic(t.Context())
	require.ErrorIs(t, err, ErrRefused)
	site.Fail(0)
	second := token("team/one")
	require.NotEqual(t, first, second)

	kept := open("team/one", githosttest.AppKey()).(*gitHub).credential.(*installation).account
	pool.installations.Add(kept, &installationToken{value: second, expires: time.Now().Add(time.Minute)})
	require.NotEqual(t, second, token("team/one"))
}
