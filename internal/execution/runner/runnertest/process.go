package runnertest

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// parents maps the id of each living process to its parent's.
func parents(t testing.TB) map[int]int {
	t.Helper()
	out, err := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat=").Output()
	require.NoError(t, err)
	table := map[int]int{}
	for line := range strings.Lines(string(out)) {
		var pid, parent int
		var state string
		if _, err := fmt.Sscan(line, &pid, &parent, &state); err == nil && state[0] != 'Z' {
			table[pid] = parent
		}
	}
	return table
}

// Parent returns the id of a process's parent: for an engine, its worker, and for that, its agent.
func Parent(t testing.TB, pid int) int {
	t.Helper()
	parent := parents(t)[pid]
	require.Greater(t, parent, 1, "process %d has no parent", pid)
	return parent
}

// Alive tells whether a process is running.
func Alive(t testing.TB, pid int) bool {
	t.Helper()
	_, alive := parents(t)[pid]
	return alive
}

// Tree returns a process and all that descend from it.
func Tree(t testing.TB, root int) []int {
	t.Helper()
	table, tree := parents(t), []int{root}
	for i := 0; i < len(tree); i++ {
		for pid, parent := range table {
			if parent == tree[i] {
				tree = append(tree, pid)
			}
		}
	}
	return tree
}

// Kill kills processes that the test brought about. None of them sees another die, as when a machine goes.
func Kill(pids ...int) {
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, pid := range pids {
			_ = syscall.Kill(pid, signal) // It may have ended by itself.
		}
	}
}
