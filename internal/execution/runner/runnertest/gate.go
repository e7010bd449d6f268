// Package runnertest has configurations for tests that stop, kill or outwait a real engine in mid-apply.
package runnertest

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience bounds a test's wait for something that must happen, and Tick is how often it looks.
const (
	Patience = 2 * time.Minute
	Tick     = 20 * time.Millisecond
)

// Gate holds an engine at a known point until the test opens it.
type Gate struct{ dir string }

// NewGate returns a closed gate. It gives way when the test ends, so that no engine is left behind.
func NewGate(t testing.TB) Gate { return Gate{t.TempDir()} }

// Dir is where a run must be allowed to write.
func (g Gate) Dir() string { return g.dir }

// script notes the engine's process id and waits.
func (g Gate) script() string {
	return `cd '` + g.dir + `' && echo $PPID >pid.new && mv pid.new pid && while [ -e pid ] && [ ! -e open ]; do sleep 0.05; done`
}

// Apply is a configuration whose apply creates terraform_data.first, and waits while it creates terraform_data.held.
func (g Gate) Apply() string {
	return `
resource "terraform_data" "first" {}

resource "terraform_data" "held" {
  input = terraform_data.first.id
  provisioner "local-exec" {
    command = ` + strconv.Quote(g.script()) + `
  }
}

output "first" {
  value = terraform_data.first.id
}
`
}

// Reached waits until an engine is at the gate, and returns the engine's process id.
func (g Gate) Reached(t testing.TB) (pid int) {
	t.Helper()
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(filepath.Join(g.dir, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 1
	}, Patience, Tick, "no engine came to the gate")
	return pid
}

// Open lets this and all later engines pass.
func (g Gate) Open(t testing.TB) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(g.dir, "open"), nil, 0o600))
}
