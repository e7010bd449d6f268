package control

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// keepSweeping sweeps at the start and at each interval, until ctx ends. One server at a time does so.
func keepSweeping(ctx context.Context, c *session.Service) {
	for {
		err := errors.Join(countUsage(ctx, c), c.Store.SweepAlone(ctx, func() error { return Sweep(ctx, c) }))
		if err != nil && ctx.Err() == nil {
			c.Config.Logger.Error("Part of the sweep failed, and will be tried again", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(c.Config.SweepInterval):
		}
	}
}

// Sweep removes what nobody can ask for any more, and moves the other blobs to where they belong. All that it goes by is in
// the database, so it may be cut off anywhere. A step that fails does not keep the next from running.
func Sweep(ctx context.Context, c *session.Service) error {
	var failures []error
	settled := 0
	for after, more := "", true; more && ctx.Err() == nil; {
		// A long move keeps nothing else waiting, and gives back its room as it goes.
		failures = append(failures, removeSpent(ctx, c))
		batch, err := settleBlobs(ctx, c, after)
		after, more = batch.last, batch.more
		settled += batch.settled
		failures = append(failures, err, c.Store.RemoveUnused(ctx, c.Now()), c.Store.Shrink(ctx, !more), countUsage(ctx, c))
	}
	if usage := c.Usage.Load(); settled > 0 && usage != nil {
		c.Config.Logger.Info("Moved blobs to their store", "moved", settled, "left", usage.ToMove)
	}
	return errors.Join(append(failures, runs.ListStates(ctx, trusted.ServiceOf(c)))...)
}

func removeSpent(ctx context.Context, c *session.Service) error {
	failures := []error{c.Update(ctx, session.TheServer, func(s *session.Session) error {
		if err := s.Tx.DeleteGoneAgents(s.Now.Add(-24 * time.Hour)); err != nil {
			return err
		}
		return s.Tx.DeleteSpentTokens(s.Now)
	})}
	for _, removal := range runs.Removals(c.Config, c.Now()) {
		failures = append(failures, c.ForEach(ctx, removal))
	}
	return errors.Join(failures...)
}

const (
	blobsPerBatch = 2000
	// movers hide some of a bucket's delay, and leave most of the connections to requests.
	movers = 2
	// maxMoveFailures in a row end the move until the next sweep, if it is the store that fails and not a blob that is damaged.
	maxMoveFailures = 5
)

type settledBatch struct {
	last    string
	more    bool
	settled int
}

func settleBlobs(ctx context.Context, c *session.Service, after string) (settledBatch, error) {
	var ids []string
	if err := c.Store.View(ctx, func(tx *store.Tx) (err error) {
		ids, err = tx.UnsettledBlobs(c.Now(), after, blobsPerBatch)
		return err
	}); err != nil || len(ids) == 0 {
		return settledBatch{}, err
	}
	var settled, failedInARow atomic.Int64
	var group errgroup.Group
	group.SetLimit(movers)
	for _, id := range ids {
		if ctx.Err() != nil || failedInARow.Load() >= maxMoveFailures {
			break
		}
		group.Go(func() error {
			err := c.Store.Settle(ctx, id, c.Now())
			switch {
			case err == nil:
				settled.Add(1)
				failedInARow.Store(0)
				return nil
			case errors.Is(err, model.ErrBucket) || errors.Is(err, model.ErrStorageFull):
				failedInARow.Add(1)
			}
			return fmt.Errorf("moving %s: %w", id, err)
		})
	}
	err := group.Wait()
	more := len(ids) == blobsPerBatch && failedInARow.Load() < maxMoveFailures
	return settledBatch{last: ids[len(ids)-1], more: more, settled: int(settled.Load())}, err
}

func countUsage(ctx context.Context, c *session.Service) error {
	return c.Store.View(ctx, func(tx *store.Tx) error {
		usage, err := tx.Usage(c.Now())
		if err == nil {
			c.Usage.Store(&usage)
		}
		return err
	})
}
