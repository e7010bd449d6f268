package reconcile

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// memory is what the operator keeps of an object between passes. Losing it only costs requests.
type memory struct {
	uid  types.UID
	wake func()
	// changes counts the server's events that may mean drift.
	changes atomic.Int64
	feed    *feed
	audit   audit
	// generation is the last one that was seen.
	generation int64
	// unrecorded is true once the server has refused to record the object as an owner.
	unrecorded bool
	// missingSince is when a pass first ended on something that does not exist, if the last one did.
	missingSince time.Time
	// reason and runStatus are the labels under which the metrics count the object.
	reason, runStatus string
}

type feedKey struct {
	client *tfeclient.Client
	org    string
}

// feed is a controller's subscription to one organization, with the objects that it serves.
type feed struct {
	*tfeclient.Subscription
	key     feedKey
	open    sync.Once
	members map[*memory]bool
}

// memories holds the memory of each object of one kind.
type memories struct {
	kind   string
	topics *topics

	mu      sync.Mutex
	queue   queue
	objects map[ctrl.Request]*memory
	feeds   map[feedKey]*feed
}

// start is called with the controller's queue, before any pass.
func (ms *memories) start(ctx context.Context, q queue) error {
	ms.queue = q
	context.AfterFunc(ctx, func() {
		ms.mu.Lock()
		defer ms.mu.Unlock()
		for _, f := range ms.feeds {
			go f.close()
		}
	})
	return nil
}

// forgetAll is for a controller that has ended while the operator goes on.
func (ms *memories) forgetAll() {
	ms.mu.Lock()
	requests := slices.Collect(maps.Keys(ms.objects))
	ms.mu.Unlock()
	for _, req := range requests {
		ms.forget(req)
	}
}

func (ms *memories) begin(req ctrl.Request, uid types.UID) *memory {
	ms.mu.Lock()
	m := ms.objects[req]
	ms.mu.Unlock()
	if m != nil && m.uid == uid {
		return m
	}
	ms.forget(req)
	m = &memory{uid: uid, wake: func() { ms.queue.Add(req) }}
	ms.mu.Lock()
	defer ms.mu.Unlock()
	ms.objects[req] = m
	return m
}

func (ms *memories) forget(req ctrl.Request) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if m := ms.objects[req]; m != nil {
		delete(ms.objects, req)
		ms.topics.keepOnly(m, nil)
		ms.leave(m)
		ms.count(m, "", "")
	}
}

// listen makes the object a member of the feed of its token and organization.
func (ms *memories) listen(ctx context.Context, m *memory, key feedKey) {
	if m.feed != nil && m.feed.key == key {
		return
	}
	ms.mu.Lock()
	ms.leave(m)
	f := ms.feeds[key]
	if f == nil {
		f = &feed{key: key, members: map[*memory]bool{}}
		ms.feeds[key] = f
	}
	f.members[m], m.feed = true, f
	ms.mu.Unlock()
	// Events may have passed between the old token's stream and this one.
	m.changes.Add(1)
	f.open.Do(func() {
		f.Subscription = key.client.Subscribe(ctx, key.org, func(event loamapi.Event) { ms.deliver(f, event) })
	})
}

func (ms *memories) leave(m *memory) {
	f := m.feed
	if f == nil {
		return
	}
	m.feed = nil
	delete(f.members, m)
	if len(f.members) == 0 {
		delete(ms.feeds, f.key)
		f.close()
	}
}

func (f *feed) close() {
	f.open.Do(func() { f.Subscription = &tfeclient.Subscription{} })
	f.Close()
}

func (ms *memories) remoteTopic(id string) string { return "remote/" + ms.kind + "/" + id }

func (ms *memories) deliver(f *feed, event loamapi.Event) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if event.Kind == loamapi.KindSync {
		for m := range f.members {
			m.changes.Add(1)
			m.wake()
		}
		return
	}
	for _, id := range []string{event.ID, event.WorkspaceID, event.AgentPoolID} {
		for _, m := range ms.topics.waiting(ms.remoteTopic(id)) {
			if !f.members[m] {
				continue
			}
			// An event that is about the ID itself, and not about a run or a state under it.
			itself := id == event.ID || (event.Kind == loamapi.KindWorkspace && id == event.WorkspaceID)
			if itself && event.Kind != loamapi.KindClaim {
				m.changes.Add(1)
			}
			m.wake()
		}
	}
}
