package engine

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOutputHasItsRoomBeforeItIsWritten(t *testing.T) {
	const room = 1 << 20
	output := filepath.Join(t.TempDir(), "out")
	_, err := Engine{Path: "/bin/sh"}.Run(t.Context(), Command{
		Args: []string{"-c", "echo hello"}, Output: output, Reserve: room, Follow: func([]byte) {},
	})
	require.NoError(t, err)
	info, err := os.Stat(output)
	require.NoError(t, err)
	require.EqualValues(t, len("hello\n"), info.Size())
	require.GreaterOrEqual(t, info.Sys().(*syscall.Stat_t).Blocks*512, int64(room))
}
