package store

import (
	"context"
	"sync"
)

// waitersPerLock is how many of a server's connections may want one lock. The second is ready when the first has committed.
const waitersPerLock = 2

// turns makes further writers wait in the server, so that one busy root cannot use up the connections.
type turns struct {
	mu     sync.Mutex
	queues map[string]*turnQueue
}

type turnQueue struct {
	places chan struct{}
	length int
}

func (t *turns) await(ctx context.Context, name string) (leave func(), err error) {
	queue := t.join(name)
	select {
	case queue.places <- struct{}{}:
		return func() {
			<-queue.places
			t.quit(name)
		}, nil
	case <-ctx.Done():
		t.quit(name)
		return nil, ctx.Err()
	}
}

func (t *turns) join(name string) *turnQueue {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.queues == nil {
		t.queues = map[string]*turnQueue{}
	}
	if t.queues[name] == nil {
		t.queues[name] = &turnQueue{places: make(chan struct{}, waitersPerLock)}
	}
	t.queues[name].length++
	return t.queues[name]
}

func (t *turns) quit(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.queues[name].length--
	if t.queues[name].length == 0 {
		delete(t.queues, name)
	}
}
