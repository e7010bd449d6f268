package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Ownership is what the frame needs to see to it that a remote object has one owner among the objects of a kind.
type Ownership[T Object] struct {
	// ID points to the remote object's ID in the status. The frame empties it when the object is no longer the owner.
	// A kind without it shares no remote object, and is only handed over.
	ID func(obj T) *string
	// Names returns what the spec calls the remote object. Two objects of a namespace that share one of these mean the same.
	Names func(obj T) []string
	// Shape returns what a rename leaves as it is, and an unrelated object is unlikely to share. It must hold no secret.
	Shape func(obj T) []string

	// Role, if set, is the name of the owner's record in place of the kind's.
	Role string
	// Trace, if set, returns the object that a remote one shows signs of, although it has no record of an owner.
	Trace func(ctx context.Context, p *Pass, obj T, id string) (*Owner, error)
	// Withdraw, if set, takes back what the object has asked of the remote side, when it leaves without destroying.
	Withdraw func(ctx context.Context, p *Pass, obj T) error
	// AwaitUsers, if set, holds up the hand-over to an object of another shape, which may well destroy what this one has made.
	AwaitUsers func(ctx context.Context, p *Pass) error
	// Undelayed, if set, reports that the object is deleted by another that has already waited for a successor.
	Undelayed func(obj T) bool
}

// ownership is Ownership without its type, for the object of one pass. Of its functions, only awaitUsers may be nil.
type ownership struct {
	id    *string
	names []string
	role  string

	idOf       func(obj Object) string
	shapeOf    func(obj Object) string
	trace      func(ctx context.Context, id string) (*Owner, error)
	withdraw   func(ctx context.Context) error
	awaitUsers func(ctx context.Context, p *Pass) error
}

func (o *Ownership[T]) bind(p *Pass, obj T) *ownership {
	bound := &ownership{
		id: new(string), names: o.nameKeys(p.gvk, obj), role: o.Role, awaitUsers: o.AwaitUsers,
		withdraw: func(context.Context) error { return nil },
		idOf:     func(obj Object) string { return o.idOf(obj.(T)) },
		shapeOf:  func(Object) string { return "" },
		trace:    func(context.Context, string) (*Owner, error) { return nil, nil },
	}
	if o.ID != nil {
		bound.id = o.ID(obj)
		bound.shapeOf = func(obj Object) string { return ShapeOf(o.Shape(obj.(T))...) }
	}
	if o.Trace != nil {
		bound.trace = func(ctx context.Context, id string) (*Owner, error) { return o.Trace(ctx, p, obj, id) }
	}
	if o.Withdraw != nil {
		bound.withdraw = func(ctx context.Context) error { return o.Withdraw(ctx, p, obj) }
	}

	return bound
}

// ShapeOf returns the Owner.Shape of an object for which Ownership.Shape returns these, in any order.
func ShapeOf(parts ...string) string { return shortDigest(slices.Sorted(slices.Values(parts))) }

func (o *Ownership[T]) idOf(obj T) string {
	if o.ID == nil {
		return ""
	}
	return *o.ID(obj)
}

// lacksRemote reports that the object has no remote one, and has not set out to make one.
func (o *Ownership[T]) lacksRemote(obj T) bool {
	return o.ID != nil && *o.ID(obj) == "" && obj.ObjectStatus().Creating == ""
}

// keys are those of the index of peers, and the topics that tell of them.
func (o *Ownership[T]) keys(gvk schema.GroupVersionKind, obj T) []string {
	keys := o.nameKeys(gvk, obj)
	for _, id := range []string{o.idOf(obj), obj.ObjectStatus().AwaitedID} {
		if id != "" {
			keys = append(keys, idKey(gvk, id))
		}
	}
	return keys
}

// A name counts only in its own namespace, so that nobody can get at another's remote object by naming it. An ID in a
// status proves access, and counts everywhere.
func (o *Ownership[T]) nameKeys(gvk schema.GroupVersionKind, obj T) (keys []string) {
	for _, name := range o.Names(obj) {
		keys = append(keys,
			strings.ToLower(strings.Join([]string{peerIndex(gvk), obj.GetNamespace(), obj.Connection().Organization, name}, "/")))
	}
	return keys
}

func idKey(gvk schema.GroupVersionKind, id string) string { return peerIndex(gvk) + "/" + id }

func peerIndex(gvk schema.GroupVersionKind) string { return "peers." + gvk.Kind }

// role is the name under which the remote side keeps the owner.
func (p *Pass) role() string { return cmp.Or(p.ownership.role, strings.ToLower(p.gvk.Kind)) }

// peers returns the other objects of this kind that have one of the keys, oldest first.
func (p *Pass) peers(ctx context.Context, keys ...string) ([]Object, error) {
	gvk := p.gvk
	var peers []Object
	for _, key := range keys {
		p.Await(key)
		list, err := p.home.GetScheme().New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		if err != nil {
			return nil, err
		}
		if err := p.home.GetClient().List(ctx, list.(client.ObjectList), client.MatchingFields{peerIndex(gvk): key}); err != nil {
			return nil, fmt.Errorf("listing %ss: %w", gvk.Kind, err)
		}
		err = meta.EachListItem(list, func(item runtime.Object) error {
			if peer := item.(Object); peer.GetUID() != p.object.GetUID() {
				peers = append(peers, peer)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(peers, byAge)
	return peers, nil
}

func byAge(a, b Object) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetUID(), b.GetUID()))
}

// cluster returns the start of the UID of the namespace kube-system, or nothing if the operator may not read that.
func (e *Env) cluster(ctx context.Context) (string, error) {
	if known := e.clusterID.Load(); known != nil {
		return *known, nil
	}
	var namespace corev1.Namespace
	err := e.Manager.GetAPIReader().Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &namespace)
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("finding out which cluster this is: %w", err)
	}
	id := fmt.Sprintf("%.13s", namespace.UID)
	e.clusterID.Store(&id)
	return id, nil
}

// shortened matches every name that v1alpha2.LabelValue has cut short, and the few others that look so.
var shortened = regexp.MustCompile(`-[0-9a-f]{10}$`)

// Gone reports that an owner of a kind has left, or was in this cluster and no longer exists.
func (p *Pass) Gone(ctx context.Context, kind schema.GroupVersionKind, owner Owner) (bool, error) {
	cluster, err := p.env.cluster(ctx)
	if err != nil || owner.Left || !owner.sameCluster(Owner{Cluster: cluster}) {
		return owner.Left, err
	}
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	search := []client.ListOption{client.InNamespace(owner.Namespace)}
	// The record has only a digest of the end of a long name.
	if !shortened.MatchString(owner.Name) {
		search = append(search, client.MatchingFields{"metadata.name": owner.Name})
	}
	reader := p.Live
	if kind == p.gvk {
		reader = p.home.GetAPIReader()
	}
	err = reader.List(ctx, &list, search...)
	if apierrors.IsForbidden(err) {
		return false, nil // Another operator serves that namespace.
	}
	if err != nil {
		return false, fmt.Errorf("looking for %s %s/%s: %w", kind.Kind, owner.Namespace, owner.Name, err)
	}
	return !slices.ContainsFunc(list.Items, func(obj metav1.PartialObjectMetadata) bool { return uidOf(&obj) == owner.UID }), nil
}

func uidOf(obj metav1.Object) string { return shortDigest(obj.GetUID()) }
