package cli

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestConnectRefusesBeforeItSendsAnything(t *testing.T) {
	// Were the address not checked, go-tfe would turn to this host.
	t.Setenv("TFE_HOSTNAME", "127.0.0.1:1")
	for _, c := range []struct{ address, token, want string }{
		{"", "hunter2", "set TFE_ADDRESS"},
		{"http://127.0.0.1:1", "hunter2", "must start with https://"},
		{"https://127.0.0.1:1", "\n", "set TFE_TOKEN"},
	} {
		t.Setenv("TFE_ADDRESS", c.address)
		t.Setenv("TFE_TOKEN", c.token)
		_, err := connect()
		require.ErrorContains(t, err, c.want)
	}
}
