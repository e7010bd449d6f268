package tfeapi

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/model"
)

// requestOf returns a request that has no session.
func requestOf(t *testing.T, query, body string) *request {
	t.Helper()
	r, err := newRequest(&door.Call{Request: httptest.NewRequest(http.MethodPost, "/?"+query, nil)}, []byte(body))
	require.NoError(t, err)
	return r
}

func TestReadPage(t *testing.T) {
	for query, want := range map[string]model.Page{
		"":                            {Number: 1, Size: 20},
		"page[number]=3&page[size]=5": {Number: 3, Size: 5},
		"page[size]=101":              {Number: 1, Size: 100},
	} {
		r := requestOf(t, query, "")
		require.NoError(t, r.readPage(), query)
		require.Equal(t, want, r.page, query)
	}
	for _, query := range []string{"page[number]=0", "page[size]=-1", "page[size]=many", "page[number]=9999999999"} {
		require.ErrorIs(t, requestOf(t, query, "").readPage(), model.ErrMalformed, query)
	}
}

func TestFilterThatNoRouteReadsIsRefused(t *testing.T) {
	r := requestOf(t, "filter[names]=a,+b,&filter[names]=c&sort=-name&search[empty]=", "")
	require.Equal(t, []string{"a", "b", "c"}, r.nameFilter().Names)
	require.ErrorContains(t, r.refuseUnused(), `query parameter "sort"`)

	by, descending, err := r.order("created-at", "name")
	require.NoError(t, err)
	require.Equal(t, "name", by)
	require.True(t, descending)
	require.NoError(t, r.refuseUnused())

	_, _, err = r.order("created-at")
	require.ErrorIs(t, err, model.ErrMalformed)
}
