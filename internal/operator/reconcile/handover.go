package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

const (
	// An object that waits for a remote one says so on loam's server, again and again, for an owner in another cluster to see.
	waitRenewal  = 30 * time.Minute
	waitLifetime = 4 * waitRenewal
	// leaveTimeout is the longest that the server can hold up a deletion under the policy retain.
	leaveTimeout = 10 * time.Second
)

func (p *Pass) nextRole() string { return p.role() + loamapi.NextSuffix }

// awaitTurn makes the object known as one that the owner may hand over to.
func (p *Pass) awaitTurn(ctx context.Context, c contest) error {
	p.object.ObjectStatus().AwaitedID = c.id
	p.After(streamedPoll)
	if !p.TFE.IsLoam() || c.claims == nil || !p.object.GetDeletionTimestamp().IsZero() {
		return nil
	}
	next, err := p.nextInLine(ctx, c.claims)
	if err != nil {
		return err
	}
	if next != nil && (next.UID != c.me.UID || p.Now().Sub(time.Unix(next.Since, 0)) < waitRenewal) {
		return nil
	}
	record, role := c.me, p.nextRole()
	record.Since = p.Now().Unix()
	err = p.TFE.SwapClaim(ctx, c.id, role, loamapi.ClaimSwap{Previous: c.claims[role], Holder: record.String()})
	if tfeclient.Refused(err) {
		return nil // Another was quicker, or the token could never take the object anyway.
	}
	return err
}

// nextInLine returns the object that has lately said that it waits, or nil.
func (p *Pass) nextInLine(ctx context.Context, claims loamapi.Claims) (*Owner, error) {
	record := claims[p.nextRole()]
	next := ParseOwner(record)
	if record == "" || p.Now().Sub(time.Unix(next.Since, 0)) > waitLifetime {
		return nil, nil
	}
	if gone, err := p.Gone(ctx, p.gvk, next); gone || err != nil {
		return nil, err
	}
	return &next, nil
}

func (p *Pass) stopWaiting(ctx context.Context) error {
	status := p.object.ObjectStatus()
	if err := p.rewrite(ctx, status.AwaitedID, p.nextRole(), erase); err != nil {
		return err
	}
	status.AwaitedID = ""
	return nil
}

// renounce takes the object out of the line for a remote one, and gives up what an owner may have left to it.
func (p *Pass) renounce(ctx context.Context) error {
	id, role := p.object.ObjectStatus().AwaitedID, p.role()
	if err := p.rewrite(ctx, id, p.nextRole(), erase); err != nil || id == "" {
		return err
	}
	claims, err := p.TFE.Claims(ctx, id)
	record := ParseOwner(claims[role])
	if err != nil || record.Heir != uidOf(p.object) {
		return err
	}
	record.Heir = ""
	return p.TFE.SwapClaim(ctx, id, role, loamapi.ClaimSwap{Previous: claims[role], Holder: record.String()})
}

func erase(Owner) string { return "" }

// rewrite changes a record on a remote object, if it is this object's.
func (p *Pass) rewrite(ctx context.Context, id, role string, edit func(Owner) string) error {
	if id == "" {
		return nil
	}
	claims, err := p.TFE.Claims(ctx, id)
	record := ParseOwner(claims[role])
	if err != nil || record.UID != uidOf(p.object) {
		return err
	}
	return p.TFE.SwapClaim(ctx, id, role, loamapi.ClaimSwap{Previous: claims[role], Holder: edit(record)})
}

// Leave gives up the remote object of the status, and leaves it as it is.
func (p *Pass) Leave(ctx context.Context) error { return p.leaveTo(ctx, "") }

func (p *Pass) leaveTo(ctx context.Context, heir string) error {
	if err := p.ownership.withdraw(ctx); err != nil {
		return err
	}
	return p.rewrite(ctx, *p.ownership.id, p.role(), func(record Owner) string {
		record.Left, record.Heir = true, heir
		return record.String()
	})
}

// leaveIfPossible is all that a deletion does under the policy retain, which must not depend on the token or the server.
func (p *Pass) leaveIfPossible(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, leaveTimeout)
	defer cancel()
	err := p.connect(ctx)
	if err == nil {
		err = p.Leave(ctx)
	}
	if err == nil {
		err = p.renounce(ctx)
	}
	if err != nil {
		p.Warn("NotReleased", "The server was not told that this object is gone: %s", tfeclient.Describe(err))
	}
}

// awaitSuccessor gives the other half of a rename the time to arrive: Argo CD and Flux may prune before they apply.
func (p *Pass) awaitSuccessor() error {
	begins := p.object.GetDeletionTimestamp().Add(p.env.DeletionDelay)
	left := begins.Sub(p.Now())
	if left <= 0 {
		return nil
	}
	p.After(left)
	return Wait(ReasonDeleting, "Deletion begins at %s, unless this object turns out to have been renamed", begins.UTC().Format(time.RFC3339))
}

// handOver leaves the remote object to another object that asks for it, if there is one, instead of destroying it.
func (p *Pass) handOver(ctx context.Context) (done bool, err error) {
	heir, err := p.heir(ctx)
	if heir == nil {
		return false, err
	}
	if heir.Shape != p.ownership.shapeOf(p.object) && p.ownership.awaitUsers != nil {
		if err := p.ownership.awaitUsers(ctx, p); err != nil {
			return false, err
		}
	}
	if err := p.leaveTo(ctx, heir.UID); err != nil {
		return false, err
	}
	p.Event("HandedOver", "Nothing is destroyed, since %s carries on", p.Describe(ctx, p.gvk.Kind, *heir))
	return true, p.yield(ctx)
}

func (p *Pass) heir(ctx context.Context) (*Owner, error) {
	id := *p.ownership.id
	peers, err := p.peers(ctx, append(p.ownership.names, idKey(p.gvk, id))...)
	if err != nil {
		return nil, err
	}
	for _, peer := range peers {
		// One that has another remote object only shares a name with this one, as Stacks in two projects may.
		busy := p.ownership.idOf(peer) != "" && p.ownership.idOf(peer) != id
		if peer.GetDeletionTimestamp().IsZero() && !busy {
			heir := OwnerOf(peer)
			heir.Shape = p.ownership.shapeOf(peer)
			return &heir, nil
		}
	}
	if id == "" {
		return nil, nil
	}
	claims, err := p.TFE.Claims(ctx, id)
	if err != nil {
		return nil, err
	}
	next, err := p.nextInLine(ctx, claims)
	// What this cluster says of an object is newer.
	if next == nil || next.UID == uidOf(p.object) || slices.ContainsFunc(peers, func(peer Object) bool { return uidOf(peer) == next.UID }) {
		return nil, err
	}
	return next, nil
}
