package reconcile

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// RoleInstance is held by an instance of an Offering. It has its workspace to itself, where a Module and a Workspace share one.
const RoleInstance = "instance"

// Claim asks for a remote object.
type Claim struct {
	// Noun and Name are what messages call it.
	Noun, Name, ID string
	// Admit, if set, decides when the remote object has no owner, and this object carries on for none.
	// The former owner is nil if none is known.
	Admit func(ctx context.Context, former *Former) error
}

// Former is an owner that has left.
type Former struct {
	// Name has its kind and its namespace too, and Ticket is the value for the annotation that takes over from it.
	Name, Ticket string
}

// contest is what is known of who owns a remote object.
type contest struct {
	id string
	// claims is nil if the remote side has no place for them.
	claims loamapi.Claims
	me     Owner
	// owner is nil if there is no sign of one.
	owner    *Owner
	standing standing
}

// Claim makes the object the owner of a remote one, or stalls. Only after that may the status have the ID.
func (p *Pass) Claim(ctx context.Context, claim Claim) error {
	c, err := p.contest(ctx, claim.ID)
	if err != nil {
		return err
	}
	kind := p.gvk.Kind
	if record := c.claims[RoleInstance]; record != "" && p.role() != RoleInstance {
		if instance := ParseOwner(record); !instance.Left {
			return Stall(ReasonNameTaken, "%s %q (%s) belongs to %s. Name another, or delete that with deletionPolicy retain",
				claim.Noun, claim.Name, claim.ID, instance.describe("the Offering's instance", c.me))
		}
	}
	if c.standing == blocked {
		if err := p.awaitTurn(ctx, c); err != nil {
			return err
		}
		return Stall(ReasonNameTaken,
			"%s already manages %s %q (%s). Name another, or to take it over from that %s, set the annotation %s=%s",
			c.owner.describe(kind, c.me), claim.Noun, claim.Name, claim.ID, kind, v1alpha2.AnnotationTakeOver, c.owner.Ticket())
	}
	if c.standing == vacant && claim.Admit != nil {
		var former *Former
		if c.owner != nil {
			former = &Former{Name: c.owner.describe(kind, c.me), Ticket: c.owner.Ticket()}
		}
		if err := claim.Admit(ctx, former); err != nil {
			return err
		}
	}
	if err := p.take(ctx, c); err != nil {
		return err
	}
	return p.stopWaiting(ctx)
}

// hold comes before all that is done to the remote object of the status. If that has become another's, the object forgets it.
func (p *Pass) hold(ctx context.Context) error {
	id := *p.ownership.id
	if id == "" {
		return nil
	}
	c, err := p.contest(ctx, id)
	if err != nil {
		return err
	}
	if c.owner == nil || c.standing == holds || c.standing == succeeds {
		return p.take(ctx, c)
	}
	if err := p.ownership.withdraw(ctx); err != nil {
		return err
	}
	p.Warn("OwnershipLost", "%s belongs to %s, so this object leaves it alone", id, c.owner.describe(p.gvk.Kind, c.me))
	return p.yield(ctx)
}

// yield makes the object forget its remote object for good, before anything else is done.
func (p *Pass) yield(ctx context.Context) error {
	p.yielded = true
	p.object.ObjectStatus().AwaitedID = *p.ownership.id
	*p.ownership.id = ""
	return p.Save(ctx)
}

// Yielded reports that what the object asks for is another's, or is about to be.
func (p *Pass) Yielded() bool { return p.yielded || p.object.ObjectStatus().AwaitedID != "" }

// Self returns the object as a record would have it, except that Since is when it was created.
func (p *Pass) Self(ctx context.Context) (Owner, error) {
	me := OwnerOf(p.object)
	me.Identity = shortDigest(cmp.Or(p.object.GetAnnotations()[v1alpha2.AnnotationIdentity], string(p.object.GetUID())))
	me.Shape = p.ownership.shapeOf(p.object)
	var err error
	me.Cluster, err = p.env.cluster(ctx)
	return me, err
}

// OwnerOf returns as much of a record as tells an object of this cluster from others.
func OwnerOf(obj client.Object) Owner {
	name := v1alpha2.LabelValue(obj.GetName())
	return Owner{Namespace: obj.GetNamespace(), Name: name, UID: uidOf(obj), Since: obj.GetCreationTimestamp().Unix()}
}

func (p *Pass) contest(ctx context.Context, id string) (c contest, err error) {
	p.Follow(id)
	p.Await(idKey(p.gvk, id))
	c.id, c.standing = id, vacant
	if c.me, err = p.Self(ctx); err != nil {
		return c, err
	}
	if c.claims, err = p.TFE.Claims(ctx, id); err != nil {
		return c, err
	}
	if record := c.claims[p.role()]; record != "" {
		c.owner = new(ParseOwner(record))
		if c.owner.UID != c.me.UID {
			c.owner.Left, err = p.Gone(ctx, p.gvk, *c.owner)
		}
	} else {
		c.owner, err = p.unrecordedOwner(ctx, id)
	}
	if c.owner != nil {
		c.standing = c.me.standingWith(*c.owner, p.object.GetAnnotations()[v1alpha2.AnnotationTakeOver])
	}
	return c, err
}

// unrecordedOwner is for a remote object whose owner has yet to record itself, or cannot. Of those in this cluster that
// have its ID it is the oldest, unless another has taken over from that.
func (p *Pass) unrecordedOwner(ctx context.Context, id string) (*Owner, error) {
	if traced, err := p.ownership.trace(ctx, id); traced != nil || err != nil {
		return traced, err
	}
	peers, err := p.peers(ctx, idKey(p.gvk, id))
	if err != nil {
		return nil, err
	}
	holders := slices.DeleteFunc(append(peers, p.object), func(obj Object) bool { return p.ownership.idOf(obj) != id })
	slices.SortFunc(holders, byAge)
	for _, holder := range holders {
		owner := OwnerOf(holder)
		deposed := func(other Object) bool { return other.GetAnnotations()[v1alpha2.AnnotationTakeOver] == owner.Ticket() }
		if !slices.ContainsFunc(holders, deposed) {
			return &owner, nil
		}
	}
	return nil, nil
}

// take records the object as the owner, unless the record says so already.
func (p *Pass) take(ctx context.Context, c contest) error {
	role := p.role()
	previous, record := c.claims[role], c.me
	record.Since = p.Now().Unix()
	renews := c.standing == holds && previous != ""
	if renews {
		record.Since = c.owner.Since
		record.Cluster = cmp.Or(record.Cluster, c.owner.Cluster)
	}
	if c.claims == nil || record.String() == previous {
		return nil
	}
	err := p.TFE.SwapClaim(ctx, c.id, role, loamapi.ClaimSwap{Previous: previous, Holder: record.String()})
	// A token that may use an object need not have the right to tag it. It can do without, unless the record names another.
	if (tfeclient.NotFound(err) || tfeclient.Invalid(err)) && (previous == "" || renews) {
		if !p.memory.unrecorded {
			p.Warn("OwnerNotRecorded", "Other clusters cannot see that this object owns %s: %s", c.id, tfeclient.Describe(err))
		}
		p.memory.unrecorded = true
		return nil
	}
	if err == nil && c.standing == succeeds {
		p.Event("TookOver", "Took %s over from %s", c.id, c.owner.describe(p.gvk.Kind, c.me))
	}
	return err
}

// HolderOf returns the owner of a remote object among those of another kind, or nil if none is recorded.
func (p *Pass) HolderOf(ctx context.Context, id, role string) (*Owner, error) {
	claims, err := p.TFE.Claims(ctx, id)
	if claims[role] == "" {
		return nil, err
	}
	return new(ParseOwner(claims[role])), nil
}

// Describe names an owner of a kind, with its cluster if that is another.
func (p *Pass) Describe(ctx context.Context, kind string, owner Owner) string {
	cluster, _ := p.env.cluster(ctx) // Without it, the owner's is named regardless.
	return owner.describe(kind, Owner{Cluster: cluster})
}

// keepIdentity gives the object the annotation by which a restored copy of it is known.
func keepIdentity(obj client.Object) {
	if obj.GetAnnotations()[v1alpha2.AnnotationIdentity] == "" {
		obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{v1alpha2.AnnotationIdentity: string(obj.GetUID())}))
	}
}
