package server_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/api/tfeapi"
	"github.com/loam-iac/loam/internal/server/servertest"
)

// FuzzRequestBodies sends any body to any route that writes. Each request is undone, as in the test of roles.
func FuzzRequestBodies(f *testing.F) {
	for i, body := range []string{
		`{"data":{"attributes":{"name":"a","vcs-repo":{"identifier":"a/b"},"trigger-patterns":["/**"]},` +
			`"relationships":{"tag-bindings":{"data":[{"attributes":{"key":"k"}}]}}}}`,
		`{"data":[{"type":"tags","id":"tag-a","attributes":{"name":"a"}}],"comment":"a"}`,
		`{"data":{"attributes":{"serial":2,"md5":"00000000000000000000000000000000","state":"e30=","variables":[{"key":"a","value":"1"}],` +
			`"expired-at":null}}}`,
	} {
		for route := range 40 {
			f.Add(uint8(3*route+i), body)
		}
	}
	patterns := slices.DeleteFunc(slices.Sorted(slices.Values(tfeapi.Patterns())), func(pattern string) bool {
		return strings.HasPrefix(pattern, "GET ") || strings.HasSuffix(pattern, "/verify")
	})
	s := servertest.Start(f)
	var ids map[string]string
	f.Fuzz(func(t *testing.T, route uint8, body string) {
		w := &world{Server: s, t: t, ctx: t.Context(), api: s.Client}
		if ids == nil {
			ids = w.objectsByPath()
		}
		status, answer := w.send(w.Token, routeOf(t, patterns[int(route)%len(patterns)], ids)+"?undo=1", body)
		require.True(t, status >= 400 && status < 500, "%d: %s", status, answer)
	})
}
