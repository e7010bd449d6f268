package limited

import (
	"context"
	"slices"
	"sync"
	"time"
)

// idleTime is how long a process waits for the next question about its subject.
const idleTime = 30 * time.Second

// Pool bounds the processes of a task, and keeps each for more questions about its one subject.
type Pool[In, Out any] struct {
	task  Task[In, Out]
	turns chan struct{}

	mu sync.Mutex
	// idle has the longest unused first.
	idle []*idleProcess[In, Out]
}

type idleProcess[In, Out any] struct {
	*Process[In, Out]
	subject string
}

// NewPool returns a pool that never has more than size processes.
func (t Task[In, Out]) NewPool(size int) *Pool[In, Out] {
	return &Pool[In, Out]{task: t, turns: make(chan struct{}, size)}
}

// Use waits for its turn, and calls use with a process that has known no other subject.
func (p *Pool[In, Out]) Use(ctx context.Context, subject string, use func(*Process[In, Out]) error) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case p.turns <- struct{}{}:
	}
	defer func() { <-p.turns }()
	process := p.take(subject)
	defer p.keep(&idleProcess[In, Out]{Process: process, subject: subject})
	return use(process)
}

func (p *Pool[In, Out]) take(subject string) *Process[In, Out] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := slices.IndexFunc(p.idle, func(idle *idleProcess[In, Out]) bool { return idle.subject == subject }); at >= 0 {
		return p.remove(at)
	}
	if len(p.idle) > 0 && len(p.idle)+len(p.turns) > cap(p.turns) {
		p.remove(0).Close()
	}
	return p.task.Open()
}

func (p *Pool[In, Out]) keep(idle *idleProcess[In, Out]) {
	if idle.cmd == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, idle)
	time.AfterFunc(idleTime, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if at := slices.Index(p.idle, idle); at >= 0 {
			p.remove(at).Close()
		}
	})
}

func (p *Pool[In, Out]) remove(at int) *Process[In, Out] {
	process := p.idle[at].Process
	p.idle = slices.Delete(p.idle, at, at+1)
	return process
}
