package reconcile

import (
	"context"
	"fmt"
	"maps"
	"path"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// inputs caches the Secrets and ConfigMaps that some object has read, and no others. An informer would
// hold every one in the cluster; this watches their metadata from the present on, and stores none of it.
type inputs struct {
	live     client.Reader
	metadata metadata.Interface
	topics   *topics
	// perNamespace is set when the operator may not watch the whole cluster.
	perNamespace bool
	ctx          context.Context
	stop         context.CancelFunc

	// starting is held while a watch starts, and guards watching.
	starting sync.Mutex
	watching map[scope]bool

	mu      sync.Mutex
	entries map[string]*entry
}

// scope is what one watch covers.
type scope struct{ resource, namespace string }

func (s scope) covers(topic string) bool {
	return strings.HasPrefix(topic, path.Join(s.resource, s.namespace)+"/")
}

// entry is a cached read. One that is removed while its read is under way is thereby never seen.
type entry struct {
	known bool
	// object is nil when there is none.
	object client.Object
}

func newInputs(mgr manager.Manager, t *topics, perNamespace bool) (*inputs, error) {
	metadataClient, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	in := &inputs{
		live: mgr.GetAPIReader(), metadata: metadataClient, topics: t, perNamespace: perNamespace, watching: map[scope]bool{},
		entries: map[string]*entry{},
	}
	in.ctx, in.stop = context.WithCancel(context.Background())
	t.abandoned = func(topic string) { in.drop(topic, "") }
	return in, nil
}

// Start ties the watches to the manager's life.
func (in *inputs) Start(ctx context.Context) error {
	<-ctx.Done()
	in.stop()
	return nil
}

func inputTopic(resource, namespace, name string) string {
	return resource + "/" + namespace + "/" + name
}

// get returns the object, which it reads into empty if need be, or nil when there is none.
func (in *inputs) get(ctx context.Context, resource string, key client.ObjectKey, empty client.Object) (client.Object, error) {
	if err := in.watch(ctx, resource, key.Namespace); err != nil {
		return nil, err
	}
	topic := inputTopic(resource, key.Namespace, key.Name)
	in.mu.Lock()
	e := in.entries[topic]
	if e != nil && e.known {
		defer in.mu.Unlock()
		return e.object, nil
	}
	e = &entry{}
	in.entries[topic] = e
	in.mu.Unlock()

	found := empty
	if err := in.live.Get(ctx, key, found); apierrors.IsNotFound(err) {
		found = nil
	} else if err != nil {
		return nil, err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	e.known, e.object = true, found
	return found, nil
}

// drop forgets an object unless the cache has this very version, and reports whether that is news.
func (in *inputs) drop(topic, version string) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if e := in.entries[topic]; e != nil && e.object != nil && e.object.GetResourceVersion() == version {
		return false
	}
	delete(in.entries, topic)
	return true
}

func (in *inputs) watch(ctx context.Context, resource, namespace string) error {
	s := scope{resource: resource}
	if in.perNamespace {
		s.namespace = namespace
	}
	in.starting.Lock()
	defer in.starting.Unlock()
	if in.watching[s] {
		return nil
	}
	api := in.metadata.Resource(corev1.SchemeGroupVersion.WithResource(resource)).Namespace(s.namespace)
	now, err := api.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return fmt.Errorf("watching %s: %w", resource, err)
	}
	w, err := watchtools.NewRetryWatcherWithContext(in.ctx, now.ResourceVersion, &cache.ListWatch{WatchFuncWithContext: api.Watch})
	if err != nil {
		return fmt.Errorf("watching %s: %w", resource, err)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	maps.DeleteFunc(in.entries, func(topic string, _ *entry) bool { return s.covers(topic) })
	in.watching[s] = true
	go in.relay(s, w)
	return nil
}

func (in *inputs) relay(s scope, w watch.Interface) {
	for event := range w.ResultChan() {
		if obj, ok := event.Object.(*metav1.PartialObjectMetadata); ok {
			if topic := inputTopic(s.resource, obj.Namespace, obj.Name); in.drop(topic, obj.ResourceVersion) {
				in.topics.wake(topic)
			}
		}
	}
	// The watch cannot resume, so anything may have changed. The first reader to wake starts a new one;
	// the pause keeps a watch that is refused at once from spinning.
	select {
	case <-in.ctx.Done():
		return
	case <-time.After(time.Second):
	}
	in.starting.Lock()
	defer in.starting.Unlock()
	delete(in.watching, s)
	for _, topic := range in.topics.all() {
		if s.covers(topic) {
			in.topics.wake(topic)
		}
	}
}
