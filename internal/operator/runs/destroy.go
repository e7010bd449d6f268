package runs

import (
	"context"
	"strconv"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
)

// Destruction is what Destroy needs to know of a kind.
type Destruction struct {
	// Run is the object's own run, up to date. It becomes the destroy run.
	Run **v1alpha2.RunStatus
	// Current is the workspace's current run, if it has one.
	Current *tfe.Run
	Retry   *v1alpha2.RetryPolicy
	// Again tells a person how to repeat a destroy run that failed.
	Again string
	// Reconfigure, if set, returns the configuration version for a new attempt after the spec has changed.
	Reconfigure func(ctx context.Context) (string, error)
}

// Settle ends the object's other business before a deletion: it finds a run that a crash left unrecorded,
// drops one that never started, and stops one that has not begun to apply. It returns nil once no run but a
// destroy run is under way.
func (d Driver) Settle(ctx context.Context, status **v1alpha2.RunStatus) error {
	if d.Ledger.PendingRun != nil {
		run, err := d.Recover(ctx)
		if err != nil {
			return err
		}
		d.Ledger.PendingRun = nil
		if run != nil && !run.PlanOnly {
			if err := d.Track(ctx, run, status); err != nil {
				return err
			}
		}
	}
	if !Active(*status) || (*status).Type == v1alpha2.RunDestroy {
		return nil
	}
	if err := d.Withdraw(ctx, *status); err != nil || !Active(*status) {
		return err
	}
	if err := d.Abandon(ctx, *status); err != nil {
		return err
	}
	return Verdict(*status, "")
}

// Destroy returns nil once a destroy run has succeeded. One that failed is repeated when the retry policy
// says so, or when the spec changes.
func (d Driver) Destroy(ctx context.Context, x Destruction) error {
	if err := d.startDestroy(ctx, x); err != nil {
		return err
	}
	err := d.Retry(ctx, x.Retry, x.Run)
	d.Ledger.DestroyRunID = (*x.Run).ID
	if err != nil {
		return err
	}
	return Verdict(*x.Run, x.Again)
}

// standsForDestroy tells whether to follow the workspace's current run. A destroy run that is under way is followed, not doubled;
// so is one that a person ran after ours failed.
func (d Driver) standsForDestroy(current *tfe.Run, started bool) bool {
	if current == nil || !current.IsDestroy || current.PlanOnly || len(current.TargetAddrs) > 0 {
		return false
	}
	return !Finished(current.Status) || succeeded(current.Status) && (started || current.ID == d.Ledger.DestroyRunID)
}

func (d Driver) startDestroy(ctx context.Context, x Destruction) error {
	own := *x.Run
	revision := "destroy/" + strconv.FormatInt(d.Object().GetGeneration(), 10)
	started := own != nil && own.Type == v1alpha2.RunDestroy
	current := x.Current
	switch {
	case started && Active(own):
		return nil
	case d.standsForDestroy(current, started):
		d.Ledger.RunRevision = revision
		return d.Track(ctx, current, x.Run)
	case started && Succeeded(own) && (current == nil || current.ID == own.ID):
		return nil
	case started && !Succeeded(own) && d.Ledger.RunRevision == revision:
		return nil
	}
	request := v1alpha2.RunRequest{Type: v1alpha2.RunDestroy}
	if started && x.Reconfigure != nil {
		var err error
		if request.ConfigurationVersion, err = x.Reconfigure(ctx); err != nil {
			return err
		}
	}
	d.Ledger.Retries = 0
	run, err := d.Start(ctx, request, "the object is being deleted")
	if err != nil {
		return err
	}
	d.Ledger.RunRevision = revision
	return d.Track(ctx, run, x.Run)
}
