package outbound

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/model"
)

func remoteAt(t *testing.T, serve http.HandlerFunc) *Remote {
	host := httptest.NewServer(serve)
	t.Cleanup(host.Close)
	client := NewClient(Guard{Allowed: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}})
	return client.Remote(model.ConnectionSettings{BaseURL: host.URL}, model.ConnectionKeySettings{},
		model.Repository{Identifier: "team/network"})
}

func TestASilentHostIsLeftWhenTimeIsUp(t *testing.T) {
	ctx, timeIsUp := context.WithCancel(t.Context())
	defer timeIsUp()
	_, err := remoteAt(t, func(_ http.ResponseWriter, r *http.Request) {
		timeIsUp()
		select {
		case <-r.Context().Done():
		case <-time.After(30 * time.Second):
			t.Error("git's helper is still connected")
		}
	}).Branches(ctx)
	require.ErrorContains(t, err, "context canceled")
}

func TestAHostWithTooManyTagsIsRefused(t *testing.T) {
	_, err := remoteAt(t, func(w http.ResponseWriter, r *http.Request) {
		for i := 0; strings.HasSuffix(r.URL.Path, "/info/refs") && i < maxAnswer/1000; i++ {
			fmt.Fprintf(w, "%040d\trefs/tags/%01000d\n", i+1, i)
		}
	}).Tags(t.Context())
	require.ErrorContains(t, err, "larger than 16 MiB")
}
