package devenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	restartDelay = time.Second
	// stopTimeout is how long a child other than an agent gets between SIGTERM and SIGKILL.
	stopTimeout = 30 * time.Second
)

// children are the environment's processes. One that exits during the start fails it; later, it is restarted.
type children struct {
	logDir string
	env    []string
	say    func(format string, args ...any)

	restart atomic.Bool
	failed  context.Context
	fail    context.CancelCauseFunc

	mu     sync.Mutex
	byName map[string]*child
}

type child struct {
	name string
	argv []string
	env  []string
	// signals go to the process. After the first, it is not restarted.
	signals chan syscall.Signal
	gone    chan struct{}
}

func newChildren(logDir string, env []string, say func(string, ...any)) *children {
	cs := &children{logDir: logDir, env: env, say: say, byName: map[string]*child{}}
	cs.failed, cs.fail = context.WithCancelCause(context.Background())
	return cs
}

func (cs *children) start(name string, env []string, argv ...string) {
	c := &child{name: name, argv: argv, env: slices.Concat(cs.env, env), signals: make(chan syscall.Signal, 3), gone: make(chan struct{})}
	cs.mu.Lock()
	cs.byName[name] = c
	cs.mu.Unlock()
	go cs.supervise(c)
}

func (cs *children) keepAlive() { cs.restart.Store(true) }

func (cs *children) supervise(c *child) {
	// Linux tells a child of its parent's death when the thread that started it ends.
	runtime.LockOSThread()
	defer close(c.gone)
	for delay := restartDelay; ; delay = min(2*delay, time.Minute) {
		began := time.Now()
		stopped, err := c.run(cs.logFile(c.name))
		if stopped {
			return
		}
		if !cs.restart.Load() {
			cs.fail(fmt.Errorf("%s exited (%w)%s", c.name, err, cs.logTail(c.name)))
			return
		}
		if time.Since(began) > time.Minute {
			delay = restartDelay
		}
		cs.say("%s exited (%v) and will be restarted; see %s", c.name, err, cs.logFile(c.name))
		select {
		case <-c.signals:
			return
		case <-time.After(delay):
		}
	}
}

// run runs the process once. Unless it was told to stop, the error says how it ended.
func (c *child) run(logFile string) (stopped bool, err error) {
	log, err := os.OpenFile(logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return false, err
	}
	defer log.Close()
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = c.env, log, log, childAttributes()
	if err := cmd.Start(); err != nil {
		return false, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState has the result.
		close(exited)
	}()
	for {
		select {
		case signal := <-c.signals:
			stopped = true
			_ = cmd.Process.Signal(signal) // It may just have exited.
		case <-exited:
			return stopped, fmt.Errorf("%s", cmd.ProcessState)
		}
	}
}

// await calls ready until it succeeds, or some child has failed.
func (cs *children) await(ctx context.Context, name string, ready func(context.Context) error) error {
	for {
		try, cancel := context.WithTimeout(ctx, 5*time.Second)
		err := ready(try)
		cancel()
		if err == nil {
			return context.Cause(cs.failed)
		}
		select {
		case <-cs.failed.Done():
			return context.Cause(cs.failed)
		case <-ctx.Done():
			return fmt.Errorf("%s did not become ready: %w%s", name, err, cs.logTail(name))
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// stop ends the named children, by force if need be.
func (cs *children) stop(names ...string) {
	gone := cs.signal(syscall.SIGTERM, names)
	select {
	case <-gone:
	case <-time.After(stopTimeout):
		<-cs.signal(syscall.SIGKILL, names)
	}
}

// drain ends agents, which may take as long as their jobs do. It never kills them.
func (cs *children) drain(hurry <-chan struct{}, names ...string) {
	gone, slow := cs.signal(syscall.SIGTERM, names), time.After(2*time.Second)
	for {
		select {
		case <-gone:
			return
		case <-slow:
			cs.say("Waiting for running jobs to finish. Press Ctrl-C again to interrupt them; their state is saved.")
		case <-hurry:
			hurry = nil
			cs.signal(syscall.SIGINT, names)
		}
	}
}

// signal returns a channel that is closed once those of the named children that were started are gone.
func (cs *children) signal(signal syscall.Signal, names []string) <-chan struct{} {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	var waiting sync.WaitGroup
	for _, name := range names {
		if c := cs.byName[name]; c != nil {
			c.signals <- signal
			waiting.Go(func() { <-c.gone })
		}
	}
	gone := make(chan struct{})
	go func() {
		waiting.Wait()
		close(gone)
	}()
	return gone
}

func (cs *children) logFile(name string) string { return filepath.Join(cs.logDir, name+".log") }

func (cs *children) logTail(name string) string {
	text, _ := os.ReadFile(cs.logFile(name))
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return fmt.Sprintf("; %s ends:\n%s", cs.logFile(name), strings.Join(lines[max(0, len(lines)-10):], "\n"))
}
