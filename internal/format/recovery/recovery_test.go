package recovery

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/format/tffile"
)

func TestUnsaved(t *testing.T) {
	state, err := tffile.ParseState([]byte(`{"version":4,"resources":[
		{"mode":"managed","module":"module.m","type":"t","name":"keyed","instances":[{"index_key":"a\"${b}","attributes":{"id":"1"}}]},
		{"mode":"managed","type":"t","name":"replaced","instances":[{"index_key":0,"attributes":{"id":"old"}}]}]}`))
	require.NoError(t, err)
	saved := &Creation{Address: `module.m.t.keyed["a\"$${b}"]`, RemoteID: "1", Completed: true}
	replacement := &Creation{Address: "t.replaced[0]", RemoteID: "new", Completed: true}
	begun := &Creation{Address: "t.begun"}
	failed := &Creation{Address: "t.failed", Failed: true}
	require.Equal(t, []*Creation{replacement, begun}, Unsaved([]*Creation{saved, replacement, begun, failed}, state.RemoteIDs(), true))
}

func TestImportBlocksKeepAnIDAsText(t *testing.T) {
	report := Report{Unsaved: Listed([]*Creation{{Address: "t.a", RemoteID: "${file(\"x\")}\n"}}, "")}
	require.Contains(t, report.String(), `id = "$${file(\"x\")}\n"`)
}
