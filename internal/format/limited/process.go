package limited

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
)

// Process is a child that answers one question at a time. It starts at the first, and again after one that has ended it.
type Process[In, Out any] struct {
	task      Task[In, Out]
	cmd       *exec.Cmd
	questions io.WriteCloser
	answers   io.Reader
}

// Open returns a process, which the caller closes.
func (t Task[In, Out]) Open() *Process[In, Out] { return &Process[In, Out]{task: t} }

// Ask starts a process for one question.
func (t Task[In, Out]) Ask(ctx context.Context, limits Limits, question In) (Out, error) {
	if isChild() {
		return t.Do(question, nil), nil
	}
	p := t.Open()
	defer p.Close()
	return p.Ask(ctx, limits, question, nil)
}

// Ask returns the answer. When ctx ends first, it kills the child.
func (p *Process[In, Out]) Ask(ctx context.Context, limits Limits, question In, attached []byte) (answer Out, err error) {
	header, _ := json.Marshal(limits) // It holds only numbers.
	text, err := json.Marshal(question)
	if err != nil {
		return answer, err
	}
	isNew := p.cmd == nil
	if isNew {
		// The caller's own thread may be confined, and unable to run this program.
		started := make(chan error)
		go func() { started <- p.start() }()
		if err := <-started; err != nil {
			return answer, fmt.Errorf("starting a process to evaluate in: %w", err)
		}
	}
	child := p.cmd.Process
	spare := context.AfterFunc(ctx, func() { _ = child.Kill() })
	var frame []byte
	if err = writeFrames(p.questions, header, text, attached); err == nil {
		frame, err = readFrame(p.answers)
	}
	switch {
	case !spare():
		p.Close()
		return answer, context.Cause(ctx)
	case err != nil:
		status := p.wait()
		if status < 0 && !isNew {
			// It may have been killed while it waited, which is no fault of this question.
			return p.Ask(ctx, limits, question, attached)
		}
		return answer, limits.explain(status)
	}
	if err := json.Unmarshal(frame, &answer); err != nil {
		return answer, fmt.Errorf("%w, as its result cannot be read: %w", ErrStopped, err)
	}
	return answer, nil
}

func (p *Process[In, Out]) start() (err error) {
	// This path leads to the same program even after an upgrade has replaced its file.
	self := "/proc/self/exe"
	if runtime.GOOS != "linux" {
		if self, err = os.Executable(); err != nil {
			return err
		}
	}
	// It gets none of this process's variables. One processor evaluates, and the other collects garbage and watches.
	cmd := &exec.Cmd{Path: self, Args: []string{childName, p.task.Name}, Env: []string{"GOMAXPROCS=2"}}
	if p.questions, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if p.answers, err = cmd.StdoutPipe(); err != nil {
		return err
	}
	if err = cmd.Start(); err == nil {
		p.cmd = cmd
	}
	return err
}

func (p *Process[In, Out]) wait() (status int) {
	_ = p.cmd.Wait() // The status says what there is to say.
	status, p.cmd = p.cmd.ProcessState.ExitCode(), nil
	return status
}

// Close ends the child, if there is one.
func (p *Process[In, Out]) Close() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill() // It may have ended by itself.
		p.wait()
	}
}
