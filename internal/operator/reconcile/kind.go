// Package reconcile is the frame in which every controller runs: read the object, keep its finalizer,
// connect, run its steps, then write its status once. A kind supplies a Kind and calls Register.
//
// A step that reads a Secret or a ConfigMap through its Pass, or follows a remote ID, is run again when
// that changes. No index or handler has to be declared for it.
package reconcile

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// Object is a resource that stands for something remote.
type Object interface {
	client.Object
	Connection() v1alpha2.Connection
	ObjectStatus() *v1alpha2.ObjectStatus
}

// tokenNamespace is the object's own, unless it has a home elsewhere, as an Offering and its instances do.
func tokenNamespace(obj Object) string {
	if housed, ok := obj.(interface{ HomeNamespace() string }); ok {
		return housed.HomeNamespace()
	}
	return obj.GetNamespace()
}

// Step is one named part of a pass. An error ends the pass; Stall and Wait say how it is reported.
type Step struct {
	Name string
	Run  func(ctx context.Context) error
}

// Kind is all that the frame needs to know of a kind. Steps change the object's status in place.
type Kind[T Object] struct {
	// Prepare, if set, begins every pass, even over an object that is paused or being deleted. It must not use Pass.TFE.
	Prepare func(ctx context.Context, p *Pass, obj T) error
	// Steps make the remote side match the object. When all succeed, the object is Ready.
	Steps func(p *Pass, obj T) []Step

	// Ownership is set by every kind that has Retains.
	Ownership *Ownership[T]

	// Retains reports that deleting the object leaves the remote one as it is, so that it needs no token and
	// goes on while paused. Unset, that is always so, as it is of an object that has no remote one yet.
	Retains func(obj T) bool
	// Finalize carries out the deletion policy of an object that Retains is false of.
	Finalize func(p *Pass, obj T) []Step
	// Release, if set, is the last step of every deletion. It must not use Pass.TFE.
	Release func(ctx context.Context, p *Pass, obj T) error

	// Upgrade, if set, completes a status that the HCP Terraform Operator wrote, before anything reads it.
	Upgrade func(obj T)
	// Run, if set, returns the object's run or nil, for the metrics.
	Run func(obj T) *v1alpha2.RunStatus
	// Watches lists the other kinds whose topics the steps await.
	Watches []Watch
	// Build, if set, adds to the controller, as with Owns.
	Build func(b *builder.Builder)
}

// Watch makes changes of another kind's objects wake the objects that await one of their topics.
type Watch struct {
	Object client.Object
	// Topics returns what may be given to Pass.Await to hear of this object.
	Topics func(obj client.Object) []string
	// Digest sums up what matters of the object. An update that leaves it alone wakes nobody.
	Digest func(obj client.Object) string
	// Index, if set, is the name of a field by which the cache lists the objects of a topic. These names are global.
	Index string
}

// ObjectTopic needs no Watch. It fires when an object that this operator reconciles has a new spec, or is gone.
func ObjectTopic(kind string, key client.ObjectKey) string {
	return "object/" + kind + "/" + key.String()
}

// Options are one controller's settings.
type Options struct {
	Workers    int
	SyncPeriod time.Duration
}

// Env is what all controllers of a process share.
type Env struct {
	Manager manager.Manager
	Clients *tfeclient.Pool
	Clock   clock.PassiveClock
	// PollInterval is the time between looks at a run in progress, without an event stream.
	PollInterval time.Duration
	// AgentImage is the image of an AgentPool's agents against loam's server, unless the pool names one.
	AgentImage string
	// DeletionDelay is how long a deletion that would destroy something waits for a renamed object to appear.
	DeletionDelay time.Duration
	// Namespaces are those in which the operator acts. Empty means all.
	Namespaces []string
	// OfferingGroups are the API groups in which Offerings may serve kinds. A star stands for all.
	OfferingGroups []string
	// PlatformNamespaces are those whose Teams may put a token into any namespace.
	PlatformNamespaces []string

	clusterID atomic.Pointer[string]
	dynamic   dynamic.Interface
	topics    *topics
	inputs    *inputs
	indexes   map[string]bool
}

// ActsIn reports whether a namespace is this operator's.
func (e *Env) ActsIn(namespace string) bool {
	return len(e.Namespaces) == 0 || slices.Contains(e.Namespaces, namespace)
}

// NewEnv prepares a manager for controllers. Empty namespaces means all.
func NewEnv(mgr manager.Manager, clients *tfeclient.Pool, namespaces []string) (*Env, error) {
	env := &Env{
		Manager: mgr, Clients: clients, Clock: clock.RealClock{}, PollInterval: 5 * time.Second, Namespaces: namespaces,
		indexes: map[string]bool{},
		topics:  &topics{waiters: map[string]map[*memory]bool{}, byWaiter: map[*memory]map[string]bool{}},
	}
	var err error
	if env.dynamic, err = dynamic.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient()); err != nil {
		return nil, err
	}
	if env.inputs, err = newInputs(mgr, env.topics, len(namespaces) > 0); err != nil {
		return nil, err
	}
	return env, mgr.Add(env.inputs)
}
