// Package limited evaluates what users wrote in a child process, under limits of memory and time. A few lines of HCL or
// Rego can ask for more of both than any machine has, and a Go program cannot recover from running out of memory.
//
// The child is the running program itself. It takes up its task while the task's package is initialised, so it starts far
// sooner than main would, and a test's binary serves as well as loam.
package limited

import (
	"errors"
	"fmt"
	"time"
)

// Limits bound one question.
type Limits struct {
	// Memory is all that the process may hold, in bytes.
	Memory int64
	// Time is processor time, so that a busy machine fails nothing.
	Time time.Duration
	// Answer is the most bytes of the answer's JSON, which the asking process has to hold.
	Answer int64
}

// Task is a function that a child carries out. In and Out travel as JSON. Its package calls Serve in an init function.
type Task[In, Out any] struct {
	Name string
	// Do may keep what it likes between questions. attached is what came with the question as it is.
	Do func(question In, attached []byte) Out
}

// ErrStopped is in every error that the question itself has caused, so that asking again is of no use.
var ErrStopped = errors.New("its evaluation was stopped")

// The exit statuses of a child that does not answer.
const (
	// runtimeFailed is Go's own, for a stack or an allocation that is too large.
	runtimeFailed = 2
	outOfMemory   = 3
	outOfTime     = 4
	answerTooLong = 5
	panicked      = 6
)

// explain words a child's exit status, which is -1 if the system has killed it.
func (l Limits) explain(status int) error {
	switch status {
	case outOfMemory, runtimeFailed:
		return fmt.Errorf("%w at the limit of %d MiB of memory", ErrStopped, l.Memory>>20)
	case outOfTime:
		return fmt.Errorf("%w at the limit of %s of processor time", ErrStopped, l.Time)
	case answerTooLong:
		return fmt.Errorf("%w, as its result is above the limit of %d MiB", ErrStopped, l.Answer>>20)
	case panicked:
		return fmt.Errorf("%w by a fault in loam", ErrStopped)
	}
	return fmt.Errorf("%w by the system, which may have less memory than the limit of %d MiB", ErrStopped, l.Memory>>20)
}
