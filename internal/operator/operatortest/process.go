package operatortest

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Log collects a component's output, which is shown if the test fails.
type Log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

// NewLog returns an empty log.
func NewLog(t testing.TB, component string) *Log {
	log := &Log{}
	t.Cleanup(func() {
		if t.Failed() {
			text := log.String()
			t.Logf("the %s's log ends:\n%s", component, text[max(0, len(text)-3000):])
		}
	})
	return log
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Process is a child process that ends with the test.
type Process struct {
	*os.Process
	Log *Log
	// Stop sends SIGTERM, and waits for the end.
	Stop func()

	cmd *exec.Cmd
}

// CPUTime returns the processor time that the process took, after Stop.
func (p *Process) CPUTime() time.Duration {
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

// StartLoam runs the test binary as loam, with these variables and no others but those that engines need.
func StartLoam(t testing.TB, args []string, env ...string) *Process {
	self, err := os.Executable()
	require.NoError(t, err)
	return StartProcess(t, append([]string{self}, args...), env...)
}

// StartProcess is StartLoam for any command line.
func StartProcess(t testing.TB, command []string, env ...string) *Process {
	cmd := exec.Command(command[0], command[1:]...)
	log := NewLog(t, command[min(1, len(command)-1)])
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = append(engineEnvironment(t), env...), log, log, time.Second
	require.NoError(t, cmd.Start())
	stop := sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		defer time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
	})
	t.Cleanup(stop)
	return &Process{Process: cmd.Process, Log: log, Stop: stop, cmd: cmd}
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}
