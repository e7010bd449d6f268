package limited

import (
	"encoding/json"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

// childName is a child's first argument. The task's name is the second.
const childName = "loam-evaluator"

// isChild tells whether this process is under limits already.
func isChild() bool { return len(os.Args) == 2 && os.Args[0] == childName }

// Serve returns at once, unless this process was started for the task. Then it answers questions until its parent has no more.
func (t Task[In, Out]) Serve() {
	if !isChild() || os.Args[1] != t.Name {
		return
	}
	// A service manager signals every process when it stops one, and the parent may still want this answer.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// If the machine runs out first, Linux is to choose this process rather than its parent.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	defer func() {
		// The panic's value is left out, as it may quote a secret.
		_ = recover()
		os.Exit(panicked)
	}()
	for {
		var limits Limits
		if readJSON(os.Stdin, &limits) != nil {
			os.Exit(0)
		}
		stopWatching := limits.watch()
		answer, err := t.answer()
		stopWatching()
		switch {
		case err != nil:
			panic(err)
		case int64(len(answer)) > limits.Answer:
			os.Exit(answerTooLong)
		case writeFrames(os.Stdout, answer) != nil:
			os.Exit(0)
		}
	}
}

func (t Task[In, Out]) answer() ([]byte, error) {
	var question In
	if err := readJSON(os.Stdin, &question); err != nil {
		return nil, err
	}
	attached, err := readFrame(os.Stdin)
	if err != nil {
		return nil, err
	}
	return json.Marshal(t.Do(question, attached))
}

// watchInterval is short enough that a process can fill only some megabytes past its limit.
const watchInterval = 5 * time.Millisecond

// watch ends the process at a limit. A limit of the system's would not hold on macOS, or beside the race detector.
func (l Limits) watch() (stop func()) {
	// Garbage alone must not reach the limit.
	debug.SetMemoryLimit(l.Memory / 4 * 3)
	deadline, stopped := processorTime()+l.Time, make(chan struct{})
	go func() {
		ticker := time.NewTicker(watchInterval)
		defer ticker.Stop()
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			if heldMemory() > l.Memory {
				os.Exit(outOfMemory)
			}
			if processorTime() > deadline {
				os.Exit(outOfTime)
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}

func heldMemory() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for another first argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
