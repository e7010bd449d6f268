package reconcile

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/loam-iac/loam/api/v1alpha2"
)

const (
	firstRetry = 250 * time.Millisecond
	// passTimeout frees a worker from a server that has stopped in mid-answer.
	passTimeout = 10 * time.Minute
)

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// Register adds a kind's controller to the manager. Its finalizer is KIND.GROUP/finalizer, in lower case.
func Register[T Object](env *Env, options Options, kind Kind[T]) error {
	gvk, err := apiutil.GVKForObject(newObject[T](), env.Manager.GetScheme())
	if err != nil {
		return err
	}
	f := newFrame(env, env.Manager, gvk, options, kind)
	b := builder.ControllerManagedBy(env.Manager).
		Named(strings.ToLower(gvk.Kind)).
		For(newObject[T](), builder.WithPredicates(predicate.Funcs{UpdateFunc: needsPass})).
		WatchesRawSource(source.Func(f.memories.start)).
		WithOptions(f.controllerOptions())
	for _, watch := range f.watches() {
		b.Watches(watch.Object, watch.handler(env.topics))
		if watch.Index == "" || env.indexes[watch.Index] {
			continue
		}
		env.indexes[watch.Index] = true
		if err := env.Manager.GetFieldIndexer().IndexField(context.Background(), watch.Object, watch.Index, watch.Topics); err != nil {
			return err
		}
	}
	if kind.Build != nil {
		kind.Build(b)
	}
	return b.Complete(f)
}

func newFrame[T Object](env *Env, home cluster.Cluster, gvk schema.GroupVersionKind, options Options, kind Kind[T]) *frame[T] {
	return &frame[T]{
		kind:      kind,
		gvk:       gvk,
		home:      home,
		env:       env,
		options:   options,
		finalizer: strings.ToLower(gvk.Kind) + "." + gvk.Group + "/finalizer",
		recorder:  env.Manager.GetEventRecorder("loam-operator"),
		memories:  &memories{kind: gvk.Kind, topics: env.topics, objects: map[ctrl.Request]*memory{}, feeds: map[feedKey]*feed{}},
	}
}

func (f *frame[T]) controllerOptions() controller.Options {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](firstRetry, max(firstRetry, f.options.SyncPeriod))
	return controller.Options{MaxConcurrentReconciles: f.options.Workers, ReconciliationTimeout: passTimeout, RateLimiter: backoff}
}

// watches are the kind's, and the one by which its objects find their peers.
func (f *frame[T]) watches() []Watch {
	ownership := f.kind.Ownership
	if ownership == nil {
		return f.kind.Watches
	}
	keys := func(obj client.Object) []string { return ownership.keys(f.gvk, obj.(T)) }
	// The ID is among the keys whether the object has it or waits for it.
	digest := func(obj client.Object) string { return fmt.Sprint(obj.GetGeneration(), ownership.idOf(obj.(T))) }
	return append(slices.Clip(f.kind.Watches), Watch{Object: newObject[T](), Topics: keys, Digest: digest, Index: peerIndex(f.gvk)})
}

// newObject returns an empty object. T is a pointer to a struct.
func newObject[T Object]() T { return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T) }

// needsPass is false for the operator's own writes of a status, a finalizer or an identity.
func needsPass(e event.UpdateEvent) bool {
	before, after := e.ObjectOld, e.ObjectNew
	return before.GetResourceVersion() == after.GetResourceVersion() || // --sync-period
		before.GetUID() != after.GetUID() ||
		before.GetGeneration() != after.GetGeneration() ||
		!maps.Equal(usersAnnotations(before), usersAnnotations(after)) ||
		slices.ContainsFunc(before.GetFinalizers(), func(name string) bool { return !slices.Contains(after.GetFinalizers(), name) })
}

func usersAnnotations(obj client.Object) map[string]string {
	annotations := maps.Clone(obj.GetAnnotations())
	delete(annotations, v1alpha2.AnnotationIdentity)
	return annotations
}

func (w Watch) handler(t *topics) handler.EventHandler {
	wake := func(objects ...client.Object) {
		for _, obj := range objects {
			for _, topic := range w.Topics(obj) {
				t.wakeOthers(topic, obj.GetUID())
			}
		}
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, _ queue) { wake(e.Object) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) { wake(e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ queue) {
			if w.Digest(e.ObjectOld) != w.Digest(e.ObjectNew) || !slices.Equal(w.Topics(e.ObjectOld), w.Topics(e.ObjectNew)) {
				wake(e.ObjectOld, e.ObjectNew)
			}
		},
	}
}
