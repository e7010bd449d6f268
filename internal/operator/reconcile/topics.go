package reconcile

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// topics knows which objects wait to hear of what. A topic is a Secret, a ConfigMap, a remote ID, or
// whatever a Watch names.
type topics struct {
	mu       sync.Mutex
	waiters  map[string]map[*memory]bool
	byWaiter map[*memory]map[string]bool
	// abandoned is told of each topic that has lost its last waiter.
	abandoned func(topic string)
}

func (t *topics) add(topic string, m *memory) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.waiters[topic] == nil {
		t.waiters[topic] = map[*memory]bool{}
	}
	if t.byWaiter[m] == nil {
		t.byWaiter[m] = map[string]bool{}
	}
	t.waiters[topic][m], t.byWaiter[m][topic] = true, true
}

// keepOnly ends an object's wait for every topic but these.
func (t *topics) keepOnly(m *memory, keep map[string]bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for topic := range t.byWaiter[m] {
		if keep[topic] {
			continue
		}
		delete(t.byWaiter[m], topic)
		delete(t.waiters[topic], m)
		if len(t.waiters[topic]) == 0 {
			delete(t.waiters, topic)
			t.abandoned(topic)
		}
	}
	if len(t.byWaiter[m]) == 0 {
		delete(t.byWaiter, m)
	}
}

func (t *topics) waiting(topic string) []*memory {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.waiters[topic]))
}

func (t *topics) wake(topic string) { t.wakeOthers(topic, "") }

// wakeOthers is wake for news of an object, which knows that itself.
func (t *topics) wakeOthers(topic string, of types.UID) {
	for _, m := range t.waiting(topic) {
		if m.uid != of {
			m.wake()
		}
	}
}

func (t *topics) all() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.waiters))
}
