package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/loam-iac/loam/internal/execution/sandbox"
)

// pollInterval is how often a running engine's files are looked at.
const pollInterval = 50 * time.Millisecond

// Command is one invocation of an engine.
type Command struct {
	Args []string
	Dir  string
	// Env is the whole environment.
	Env []string
	// Output is the file for what the engine prints. It is never a pipe: an engine whose reader has
	// died is killed by SIGPIPE before it can save its state.
	Output string
	// Reserve is how many bytes Output must be able to take even if the disk fills. It holds on Linux.
	Reserve int64
	// Stdout, if set, takes the standard output, and leaves Output the diagnostics.
	Stdout *os.File
	// Follow is called as the engine runs, and once after it has exited, with the whole lines that are
	// new in Output. Often there are none.
	Follow func(lines []byte)
	// Kill, once closed, stops the engine at once. What it had not saved is lost.
	Kill <-chan struct{}
	// Sandbox, if set, is all that the engine may reach. Nothing that it starts outlives it.
	Sandbox *sandbox.Policy
}

// ErrKilled means that the engine died of a signal, and so had no chance to save its state.
var ErrKilled = errors.New("the engine was killed")

// Run runs the command to its end and returns its exit status. When ctx ends, the engine is
// interrupted, which lets it finish its calls and save its state, and Run waits for that.
func (e Engine) Run(ctx context.Context, c Command) (int, error) {
	if err := context.Cause(ctx); err != nil {
		return 0, err
	}
	output, err := createOutput(c.Output)
	if err != nil {
		return 0, err
	}
	defer output.Close()
	if c.Reserve > 0 {
		if err := reserve(output, c.Reserve); err != nil {
			return 0, fmt.Errorf("%s was not started, since %d MiB cannot be set aside for its state in %s: %w",
				e, c.Reserve>>20, filepath.Dir(c.Output), err)
		}
	}
	reader, err := os.Open(c.Output)
	if err != nil {
		return 0, err
	}
	defer reader.Close()

	cmd := exec.Command(e.Path, c.Args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.Dir, c.Env, output, output
	if c.Stdout != nil {
		cmd.Stdout = c.Stdout
	}
	// In a group of its own, a terminal's Ctrl-C does not reach the engine as a second interrupt.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := c.Sandbox.Start(cmd); err != nil {
		return 0, fmt.Errorf("starting %s: %w", e, err)
	}
	// Without this file an orphaned engine cannot be interrupted, only waited for.
	_ = os.WriteFile(pidFile(c.Output), []byte(pidPrefix()+strconv.Itoa(cmd.Process.Pid)), 0o600)

	supervise(ctx, cmd, c, &tail{file: reader})
	if c.Sandbox != nil {
		sandbox.EndChildren()
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		// Its providers would go on changing things that nothing records.
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		return 0, fmt.Errorf("%w (signal %d: %s)", ErrKilled, status.Signal(), status.Signal())
	}
	return cmd.ProcessState.ExitCode(), nil
}

func supervise(ctx context.Context, cmd *exec.Cmd, c Command, output *tail) {
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The caller reads cmd.ProcessState.
		close(exited)
	}()
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	interrupt, kill := ctx.Done(), c.Kill
	for {
		select {
		case <-poll.C:
			c.Follow(output.lines())
		case <-interrupt:
			interrupt = nil
			// A second interrupt makes the engine exit without saving, so StopOrphan must not send one.
			_ = os.Remove(pidFile(c.Output))
			_ = cmd.Process.Signal(os.Interrupt)
		case <-kill:
			kill = nil
			_ = cmd.Process.Kill()
		case <-exited:
			c.Follow(output.rest())
			return
		}
	}
}

// tail reads a file that is still being written.
type tail struct {
	file    *os.File
	partial []byte
}

func (t *tail) lines() []byte {
	text := t.rest()
	end := bytes.LastIndexByte(text, '\n') + 1
	t.partial = bytes.Clone(text[end:])
	return text[:end]
}

func (t *tail) rest() []byte {
	more, _ := io.ReadAll(t.file) // What cannot be read now is read the next time.
	text := append(t.partial, more...)
	t.partial = nil
	return text
}
