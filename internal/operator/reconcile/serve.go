package reconcile

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const fillTimeout = 30 * time.Second

// Transitory is a kind that comes and goes while the operator runs. Many such kinds may share one Go type.
type Transitory[T Object] struct {
	// Kind can watch only its own objects, and has no Build.
	Kind[T]
	Name     schema.GroupVersionKind
	Resource schema.GroupVersionResource
	List     client.ObjectList
	// Trim drops from an object all that the cache can do without.
	Trim func(obj T)
}

// Served is the controller of a transitory kind.
type Served struct {
	// Cached reads trimmed objects. Live reads whole ones.
	Cached, Live client.Reader
	stop         context.CancelFunc
	ended        chan struct{}
}

// Stop returns once no pass is under way.
func (s *Served) Stop() {
	s.stop()
	<-s.ended
}

// Ended reports that the controller has stopped, or has failed to start.
func (s *Served) Ended() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// Serve starts a controller, which runs until it or the operator is stopped.
func Serve[T Object](ctx context.Context, env *Env, options Options, kind Transitory[T]) (*Served, error) {
	home, err := kind.newHome(env)
	if err != nil {
		return nil, err
	}
	// The API server sets a new kind up at the first request for it. It answers a list meanwhile, but puts a watch off for a second.
	first := client.ListOptions{Limit: 1}
	if len(env.Namespaces) > 0 {
		first.Namespace = env.Namespaces[0]
	}
	if err := home.GetAPIReader().List(ctx, kind.List, &first); err != nil {
		return nil, fmt.Errorf("listing %s: %w", kind.Resource.GroupResource(), err)
	}
	f := newFrame(env, home, kind.Name, options, kind.Kind)
	c, err := f.unmanaged(ctx)
	if err != nil {
		return nil, err
	}

	running, stop := context.WithCancel(context.Background())
	served := &Served{Cached: home.GetCache(), Live: home.GetAPIReader(), stop: stop, ended: make(chan struct{})}
	log := env.Manager.GetLogger().WithValues("kind", kind.Name.GroupKind().String())
	// An error would end the manager, and with it every other kind.
	report := func(err error) {
		if err != nil && running.Err() == nil {
			log.Error(err, "The kind's controller has stopped")
		}
		stop()
	}
	err = env.Manager.Add(manager.RunnableFunc(func(operator context.Context) error {
		defer close(served.ended)
		defer f.memories.forgetAll()
		defer context.AfterFunc(operator, stop)()
		go func() { report(home.Start(running)) }()
		report(c.Start(running))
		return nil
	}))
	if err != nil {
		stop()
		return nil, err
	}
	// A kind that the operator may not list would never be filled in.
	filling, cancel := context.WithTimeout(ctx, fillTimeout)
	defer cancel()
	if !home.GetCache().WaitForCacheSync(filling) {
		served.Stop()
		return nil, fmt.Errorf("listing and watching %s: %w", kind.Resource.GroupResource(), filling.Err())
	}
	return served, nil
}

// newHome returns clients and a cache that know this kind alone. The manager's scheme cannot change while it is in use.
func (kind Transitory[T]) newHome(env *Env) (cluster.Cluster, error) {
	version := kind.Name.GroupVersion()
	scheme := runtime.NewScheme()
	scheme.AddKnownTypeWithName(kind.Name, newObject[T]())
	scheme.AddKnownTypeWithName(version.WithKind(kind.Name.Kind+"List"), kind.List)
	metav1.AddToGroupVersion(scheme, version)
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{version})
	for _, name := range []schema.GroupVersionKind{version.WithKind(kind.Name.Kind + "List"), kind.Name} {
		mapper.AddSpecific(name, kind.Resource, version.WithResource(strings.ToLower(kind.Name.Kind)), meta.RESTScopeNamespace)
	}

	return cluster.New(env.Manager.GetConfig(), func(o *cluster.Options) {
		o.Scheme, o.HTTPClient, o.Logger = scheme, env.Manager.GetHTTPClient(), env.Manager.GetLogger()
		o.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return mapper, nil }
		o.Client.FieldOwner = FieldOwner
		o.Cache.DefaultNamespaces = CacheNamespaces(env.Namespaces)
		o.Cache.DefaultTransform = func(item any) (any, error) {
			if obj, ok := item.(T); ok {
				obj.SetManagedFields(nil)
				kind.Trim(obj)
			}
			return item, nil
		}
	})
}

// CacheNamespaces limits a cache to some namespaces, unless there are none.
func CacheNamespaces(names []string) map[string]cache.Config {
	if len(names) == 0 {
		return nil
	}
	namespaces := map[string]cache.Config{}
	for _, name := range names {
		namespaces[name] = cache.Config{}
	}
	return namespaces
}

func (f *frame[T]) unmanaged(ctx context.Context) (controller.Controller, error) {
	options := f.controllerOptions()
	options.Reconciler, options.Logger, options.SkipNameValidation = f, f.env.Manager.GetLogger(), new(true)
	c, err := controller.NewUnmanaged(strings.ToLower(f.gvk.GroupKind().String()), options)
	if err != nil {
		return nil, err
	}
	objects := f.home.GetCache()
	sources := []source.Source{
		source.Func(f.memories.start),
		source.Kind[client.Object](objects, newObject[T](), &handler.EnqueueRequestForObject{}, predicate.Funcs{UpdateFunc: needsPass}),
	}
	for _, watch := range f.watches() {
		sources = append(sources, source.Kind(objects, watch.Object, watch.handler(f.env.topics)))
		if watch.Index == "" {
			continue
		}
		if err := objects.IndexField(ctx, watch.Object, watch.Index, watch.Topics); err != nil {
			return nil, err
		}
	}
	for _, s := range sources {
		if err := c.Watch(s); err != nil {
			return nil, err
		}
	}
	return c, nil
}
