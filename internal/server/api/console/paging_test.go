package console

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/api/door"
)

// requestOf returns a request that has no session.
func requestOf(query string) *request {
	return &request{Call: &door.Call{Request: httptest.NewRequest(http.MethodGet, "/?"+query, nil)}}
}

func TestPagesLinkToTheirNeighboursAndKeepTheFilter(t *testing.T) {
	for query, want := range map[string]struct {
		items          int
		previous, next string
	}{
		"":           {2, "", "?page=2"},
		"page=-1":    {2, "", "?page=2"},
		"page=2&q=a": {2, "?page=1&q=a", "?page=3&q=a"},
		"page=3":     {1, "?page=2", ""},
		"page=99":    {0, "?page=3", ""},
	} {
		page := cut(requestOf(query), 2, make([]*int, 5))
		require.Len(t, page.Items, want.items, query)
		require.Equal(t, []string{want.previous, want.next}, []string{page.Previous, page.Next}, query)
	}
	require.Equal(t, "?q=b", withQuery(requestOf("page=2&q=a").URL.Query(), "q", "b"), "a new filter starts at the first page")
}
