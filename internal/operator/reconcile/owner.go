package reconcile

import (
	"fmt"
	"strconv"
	"strings"
)

// Owner is the record of the object that owns a remote one. It is kept on the remote side, where every cluster reads it.
// All but the names are digests, so that it fits into a tag.
type Owner struct {
	Namespace, Name string
	// Cluster is empty when the operator may not find out which cluster it runs in.
	Cluster string
	// UID is this very object's. Identity is also that of a copy that was restored from a backup.
	UID, Identity string
	// Shape stays the same when an object is only renamed.
	Shape string
	// Since is when the object became the owner, in Unix seconds.
	Since int64
	// Left is true once the object is gone. It may have named the UID of an Heir.
	Left bool
	Heir string
}

// String uses only characters that HCP Terraform allows in a tag.
func (o Owner) String() string {
	since, left := strconv.FormatInt(o.Since, 10), strconv.FormatBool(o.Left)
	return strings.Join([]string{o.Namespace, o.Name, o.Cluster, o.UID, o.Identity, o.Shape, since, left, o.Heir}, ":")
}

// ParseOwner takes a record that it cannot read for a living owner's.
func ParseOwner(text string) Owner {
	const count = 9
	f := strings.Split(text, ":")
	if len(f) < count {
		return Owner{Name: text}
	}
	since, _ := strconv.ParseInt(f[6], 10, 64) // Without it, a restored copy is only the sooner believed.
	return Owner{
		Namespace: f[0], Name: f[1], Cluster: f[2], UID: f[3], Identity: f[4], Shape: f[5], Since: since, Left: f[7] == "true", Heir: f[8],
	}
}

// Ticket is the value of the annotation that takes over from this owner. It is good for one term only, so two
// objects that have each taken over once do not go on taking turns.
func (o Owner) Ticket() string {
	return shortDigest(o.Namespace, o.Name, o.UID, strconv.FormatInt(o.Since, 10))
}

func (o Owner) sameCluster(other Owner) bool { return o.Cluster != "" && o.Cluster == other.Cluster }

// describe names the owner to another object of its kind.
func (o Owner) describe(kind string, to Owner) string {
	text := fmt.Sprintf("%s %s/%s", kind, o.Namespace, o.Name)
	if o.Cluster != "" && !o.sameCluster(to) {
		text += " in cluster " + o.Cluster
	}
	return text
}

// standing is where an object stands with a remote object.
type standing int

const (
	// blocked objects leave it alone.
	blocked standing = iota
	// vacant means that nobody owns it, and that the object has no more right to it than any other.
	vacant
	// succeeds means that the object carries on where the owner leaves off.
	succeeds
	holds
)

// standingWith does no I/O. The claimant's Since is when it was created.
func (o Owner) standingWith(owner Owner, takeOver string) standing {
	sameNamespace := o.Namespace == owner.Namespace
	sameName := sameNamespace && o.Name == owner.Name
	restored := sameName && o.Identity == owner.Identity && o.Since >= owner.Since
	appliedAgain := sameName && o.sameCluster(owner)
	renamed := sameNamespace && o.Shape == owner.Shape
	switch {
	case o.UID == owner.UID && !owner.Left:
		return holds
	case restored, takeOver == owner.Ticket():
		return succeeds
	case !owner.Left:
		return blocked
	case o.UID == owner.UID, o.UID == owner.Heir, appliedAgain, renamed:
		return succeeds
	}
	return vacant
}

func shortDigest(values ...any) string { return Digest(values...)[:12] }
