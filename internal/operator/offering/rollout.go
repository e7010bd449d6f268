package offering

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/offered"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
)

// rollOut adds up what the instances say of the newest revision, and gives out turns.
func (p *pass) rollOut(ctx context.Context) error {
	p.Await(p.fleetTopic())
	served, err := p.serve(ctx)
	if err != nil {
		return err
	}
	var fleet offered.List
	if err := served.Cached.List(ctx, &fleet, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	advance(p.status, p.object.Spec.Rollout, fleet.Items)
	countRollout(p.object.Name, p.status.Rollout)
	return verdict(p.status, p.object.Spec.Rollout)
}

// member is an instance that does not have the newest revision yet.
type member struct {
	key string
	v1alpha1.UpgradeProgress
}

// advance does no I/O. It changes the status, and not the instances.
func advance(s *v1alpha1.OfferingStatus, policy v1alpha1.RolloutPolicy, instances []offered.Instance) {
	newest := s.Revisions[0].ID
	members, updated := membersOf(instances, newest)
	s.Instances, s.Updated = int32(len(instances)), updated

	before := ptr.Deref(s.Rollout, v1alpha1.RolloutStatus{})
	r := addUp(members)
	goes := !policy.Paused && r.Failed <= policy.MaxFailures
	r.SchemaChanges, r.Started = before.SchemaChanges, before.Started || (goes && r.Planning == 0)
	r.Turns = turns(members, before.Turns, goes && r.Started, int(policy.MaxConcurrent))
	if s.Rollout = r; len(members) == 0 {
		s.Rollout = nil
	}

	if len(members) == 0 || (goes && r.Started && outstanding(r) == 0) {
		s.StableRevision = newest
	}
	if s.OrderRevision = s.StableRevision; goes && r.Started {
		s.OrderRevision = newest
	}
	needed := map[string]bool{newest: true, s.StableRevision: true}
	for n := range instances {
		needed[instances[n].Status.Revision], needed[instances[n].Status.AppliedRevision] = true, true
	}
	s.Revisions = slices.DeleteFunc(s.Revisions, func(r v1alpha1.Revision) bool { return !needed[r.ID] })
}

// outstanding counts the instances that will get further without a person.
func outstanding(r *v1alpha1.RolloutStatus) int32 {
	return r.Planning + r.Unchanged + r.Changed + r.Destructive + r.Applying
}

func membersOf(instances []offered.Instance, newest string) (members []member, updated int32) {
	for n := range instances {
		i := &instances[n]
		progress := ptr.Deref(i.Status.Upgrade, v1alpha1.Upgrade{}).UpgradeProgress
		switch settled := i.Status.Revision == newest && progress.Revision != newest; {
		case settled && i.Status.AppliedRevision == newest:
			updated++
			continue
		case settled && i.Status.AppliedRevision == "", i.Status.Revision == "", !i.DeletionTimestamp.IsZero():
			continue
		case i.Annotations[v1alpha2.AnnotationPaused] == "true":
			progress = v1alpha1.UpgradeProgress{Phase: v1alpha1.UpgradeSkipped, Message: "It is paused"}
		case progress.Revision != newest:
			progress = v1alpha1.UpgradeProgress{Phase: v1alpha1.UpgradePlanning}
		}
		members = append(members, member{i.Key(), progress})
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Compare(a.key, b.key) })
	return members, updated
}

// counters returns the field that counts each phase.
func counters(r *v1alpha1.RolloutStatus) map[v1alpha1.UpgradePhase]*int32 {
	return map[v1alpha1.UpgradePhase]*int32{
		v1alpha1.UpgradePlanning: &r.Planning, v1alpha1.UpgradeUnchanged: &r.Unchanged, v1alpha1.UpgradeChanged: &r.Changed,
		v1alpha1.UpgradeDestructive: &r.Destructive, v1alpha1.UpgradeFailed: &r.Failed, v1alpha1.UpgradeSkipped: &r.Skipped,
		v1alpha1.UpgradeApplying: &r.Applying, v1alpha1.UpgradeHeld: &r.Held,
	}
}

func addUp(members []member) *v1alpha1.RolloutStatus {
	const mostListed = 20
	r := &v1alpha1.RolloutStatus{}
	counter := counters(r)
	for _, m := range members {
		*cmp.Or(counter[m.Phase], &r.Planning)++
		r.Changes = sum(r.Changes, m.Changes)
	}
	for _, m := range inPhases(members, v1alpha1.UpgradeFailed, v1alpha1.UpgradeHeld, v1alpha1.UpgradeDestructive, v1alpha1.UpgradeSkipped) {
		if len(r.Attention) < mostListed {
			loss := fmt.Sprintf("%d to destroy or replace, %d to forget", m.Changes.Destroy, m.Changes.Forget)
			r.Attention = append(r.Attention, fmt.Sprintf("%s: %s: %s", m.key, m.Phase, cmp.Or(m.Message, loss)))
		}
	}
	return r
}

func sum(a, b v1alpha2.Changes) v1alpha2.Changes {
	return v1alpha2.Changes{
		Add: a.Add + b.Add, Change: a.Change + b.Change, Destroy: a.Destroy + b.Destroy,
		Import: a.Import + b.Import, Move: a.Move + b.Move, Forget: a.Forget + b.Forget,
	}
}

// inPhases returns the members that are in the first phase, then those in the second, and so on.
func inPhases(members []member, phases ...v1alpha1.UpgradePhase) (found []member) {
	for _, phase := range phases {
		for _, m := range members {
			if m.Phase == phase {
				found = append(found, m)
			}
		}
	}
	return found
}

// turns lets those with the least to lose go first. A turn that was given stands, as the instance may have taken it by now.
func turns(members []member, given []string, goes bool, most int) (keys []string) {
	for _, m := range members {
		pending := slices.Contains(given, m.key) && (m.Phase.Planned() || m.Phase == v1alpha1.UpgradePlanning)
		if m.Phase == v1alpha1.UpgradeApplying || (goes && pending) {
			keys = append(keys, m.key)
		}
	}
	for _, m := range inPhases(members, v1alpha1.UpgradeUnchanged, v1alpha1.UpgradeChanged, v1alpha1.UpgradeDestructive) {
		if goes && len(keys) < most && !slices.Contains(keys, m.key) {
			keys = append(keys, m.key)
		}
	}
	slices.Sort(keys)
	return keys
}

func verdict(s *v1alpha1.OfferingStatus, policy v1alpha1.RolloutPolicy) error {
	r := s.Rollout
	switch {
	case r == nil:
		return nil
	case r.Failed > policy.MaxFailures:
		return reconcile.Stall(ReasonRolloutHalted,
			"Version %s has failed on %d of %d instances, so no other gets it. Mend or pause them, raise spec.rollout.maxFailures, "+
				"or go back. The first is %s", s.Version, r.Failed, s.Instances, r.Attention[0])
	case !r.Started && r.Planning > 0:
		return reconcile.Wait(ReasonRollingOut, "Version %s is being planned on every instance", s.Version)
	case policy.Paused:
		return reconcile.Wait(ReasonRolloutPaused,
			"Version %s waits for spec.rollout.paused to be false: %d unchanged, %d changed, %d would destroy or replace, %d failed, %d skipped",
			s.Version, r.Unchanged, r.Changed, r.Destructive, r.Failed, r.Skipped)
	case outstanding(r) > 0:
		return reconcile.Wait(ReasonRollingOut, "Version %s is being applied, to %d instances at a time", s.Version, policy.MaxConcurrent)
	case r.Held > 0:
		return reconcile.Wait(runs.ReasonAwaitingApproval, "Version %s waits for a person on %d of %d instances: see status.rollout.attention",
			s.Version, r.Held, s.Instances)
	}
	return nil
}
