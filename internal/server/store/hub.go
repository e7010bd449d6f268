package store

import (
	"sync"

	"github.com/loam-iac/loam/internal/server/model"
)

// hub passes committed changes to the subscribers in this process.
type hub struct {
	mu          sync.Mutex
	subscribers map[chan model.Change]func(model.Change) bool
}

// Subscribe returns the changes that match, from all servers, and a function that ends the
// subscription. A subscriber that falls behind gets model.ChangedAnything in place of what it missed.
func (s *Store) Subscribe(match func(model.Change) bool) (<-chan model.Change, func()) {
	h, changes := &s.hub, make(chan model.Change, 256)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.subscribers == nil {
		h.subscribers = map[chan model.Change]func(model.Change) bool{}
	}
	h.subscribers[changes] = match
	return changes, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.subscribers, changes)
	}
}

func (h *hub) publish(changes ...model.Change) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, change := range changes {
		for subscriber, match := range h.subscribers {
			if change != (model.Change{Kind: model.ChangedAnything}) && !match(change) {
				continue
			}
			switch room := cap(subscriber) - len(subscriber); {
			case room > 1:
				subscriber <- change
			case room == 1:
				subscriber <- model.Change{Kind: model.ChangedAnything}
			}
		}
	}
}
