package tfeclient

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheEndOfALogTakesFewRequests(t *testing.T) {
	var log string
	requests := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests++
		assert.Empty(t, r.Header.Get("Authorization"))
		offset, _ := strconv.Atoi(r.URL.Query().Get("offset"))
		limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
		_, _ = w.Write([]byte(log[min(offset, len(log)):min(offset+limit, len(log))]))
	}))
	defer server.Close()
	client := &Client{http: server.Client(), token: "secret"}

	const size = 1000
	for _, lines := range []int{0, 10, 99, 100, 101, 200, 12345, 500_000} {
		var text strings.Builder
		for i := range lines {
			fmt.Fprintf(&text, "%09d\n", i)
		}
		log, requests = "\x02"+text.String()+"\x03", 0
		tail, cut, err := client.LogTail(t.Context(), server.URL, size)
		require.NoError(t, err)
		require.Equal(t, len(log) > size, cut)
		require.True(t, strings.HasSuffix(text.String(), tail) && len(tail)%10 == 0, "%d lines end in %q", lines, tail)
		require.InDelta(t, min(text.Len(), size), len(tail), size/5)
		require.Less(t, requests, 32)
	}

	log = "Terraform v1.9\n" + `{"@level":"error","@message":"Error: no","diagnostic":{"detail":"Why."},"outputs":{"o":"unseen"}}` + "\n{}\n"
	tail, _, err := client.LogTail(t.Context(), server.URL, size)
	require.NoError(t, err)
	require.Equal(t, "Terraform v1.9\nError: no\nWhy.\n{}\n", tail)
}
