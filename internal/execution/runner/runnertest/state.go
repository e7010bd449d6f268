package runnertest

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

// Resources returns the type and name of each resource in a state file.
func Resources(t testing.TB, state []byte) []string {
	t.Helper()
	var file struct {
		Resources []struct{ Type, Name string }
	}
	require.NoError(t, json.Unmarshal(state, &file))
	var names []string
	for _, resource := range file.Resources {
		names = append(names, resource.Type+"."+resource.Name)
	}
	return names
}
