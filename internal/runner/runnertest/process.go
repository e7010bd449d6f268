package runnertest

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Parent returns the id of a process's parent: for an engine, its worker.
func Parent(t testing.TB, pid int) int {
	t.Helper()
	var field string
	if stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat"); err == nil {
		_, afterName, _ := strings.Cut(string(stat), ") ")
		field = strings.Fields(afterName)[1]
	} else {
		out, err := exec.Command("ps", "-o", "ppid=", "-p", strconv.Itoa(pid)).Output()
		require.NoError(t, err)
		field = strings.TrimSpace(string(out))
	}
	parent, err := strconv.Atoi(field)
	require.NoError(t, err)
	require.Greater(t, parent, 1, "process %d has lost its parent", pid)
	return parent
}
