package outbound

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/model"
)

// Nothing here touches a network: both the lookup and the dialer are fakes.
func TestGuardDialsOnlyPublicOrAllowedAddresses(t *testing.T) {
	for answers, want := range map[string]string{
		"203.0.113.9":             "203.0.113.9:443",
		"2001:db8::1":             "[2001:db8::1]:443",
		"10.1.0.7":                "10.1.0.7:443",
		"127.0.0.1 203.0.113.9":   "203.0.113.9:443",
		"10.2.0.7 172.16.0.1":     "",
		"127.0.0.1 ::1 0.0.0.0":   "",
		"169.254.1.1 fe80::1%en0": "",
		"::ffff:192.168.0.1":      "",
		"100.64.0.1 fd00::1":      "",
		"64:ff9b::a00:1":          "",
	} {
		var dialed string
		guard := Guard{
			Allowed: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")},
			Lookup: func(context.Context, string, string) (found []netip.Addr, _ error) {
				for answer := range strings.FieldsSeq(answers) {
					found = append(found, netip.MustParseAddr(answer))
				}
				return found, nil
			},
			Dial: func(_ context.Context, _, address string) (net.Conn, error) {
				dialed = address
				return nil, nil
			},
		}
		_, err := guard.dial(t.Context(), "tcp", "hook.example.com:443")
		require.Equal(t, want, dialed, answers)
		require.Equal(t, want == "", errors.Is(err, ErrForbidden), answers)
	}
}

// The lookup is a fake, and with no git on the PATH a mistake here could reach nothing.
func TestGitIsGuardedOverBothTransports(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	client := NewClient(Guard{Lookup: func(context.Context, string, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("10.0.0.7")}, nil
	}})
	for _, address := range []string{"https://git.example.com", "ssh://git@git.example.com"} {
		remote := client.Remote(model.ConnectionSettings{BaseURL: address}, model.ConnectionKeySettings{SSHKey: "key"},
			model.Repository{Identifier: "team/infra"})
		_, err := remote.Branches(t.Context())
		require.ErrorIs(t, err, ErrForbidden, address)
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	var calls int
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls++
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer hook.Close()
	client := NewClient(Guard{Allowed: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}})
	_, err := client.post(t.Context(), hook.URL, "", "", "")
	require.ErrorContains(t, err, "answered 307")
	require.Equal(t, 1, calls)
}
