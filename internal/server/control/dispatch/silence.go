package dispatch

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/pools"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// WatchSilence acts on agents and run tasks that have gone quiet, until ctx ends. Silence only counts while this
// server could have heard: after a start, a pause or a fault of the database it waits a whole lease.
// The clock measures those waits, and must not jump as the time of day can.
func WatchSilence(ctx context.Context, c *session.Service, clock clock.WithTicker) {
	lease := c.Config.Lease
	ticker := clock.NewTicker(lease / beatsPerLease)
	defer ticker.Stop()
	listeningSince := clock.Now()
	lastLook := listeningSince
	expiring := &expirer{Service: c}
	defer expiring.running.Wait()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C():
		}
		// It waits for the lock as a heartbeat does, so that it notices what keeps those from being heard.
		err := c.UpdateUnder(ctx, session.TheServer, store.NoRoot, func(s *session.Session) error {
			if clock.Since(lastLook) > lease/2 {
				listeningSince = clock.Now()
			}
			if clock.Since(listeningSince) < lease {
				return nil
			}
			return expiring.start(ctx, trusted.Of(s))
		})
		lastLook = clock.Now()
		if err != nil && ctx.Err() == nil {
			listeningSince = lastLook
			c.Config.Logger.Error("Checking the leases failed", "error", err)
		}
	}
}

// expiry is one kind of silence. Both functions go by the time at which it was noticed, as an expiry may have to wait for its lock.
type expiry struct {
	noun   string
	due    func(s trusted.Session, now time.Time) (ids []string, err error)
	lock   func(id string) store.Lock
	expire func(s trusted.Session, id string, now time.Time) error
}

var expiries = []expiry{
	{"lease", func(s trusted.Session, now time.Time) ([]string, error) { return s.Tx.ExpiredClaims(now) }, store.RootOf, expireLease},
	{"agent", pools.SilentAgents, func(string) store.Lock { return store.NoRoot }, pools.ExpireAgent},
	{"run task", runs.OverdueTasks, store.RootOf, runs.ExpireTask},
	{"time limit", runs.OverdueJobs, store.RootOf, runs.ExpireJob},
}

// expirer gives each expiry a goroutine and a transaction, so that one which is slow or fails holds up no other.
type expirer struct {
	*session.Service
	running sync.WaitGroup
	// begun has the ids whose expiries are running.
	begun sync.Map
}

func (e *expirer) start(ctx context.Context, s trusted.Session) error {
	for _, kind := range expiries {
		ids, err := kind.due(s, s.Now)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if _, begun := e.begun.LoadOrStore(id, true); !begun {
				e.running.Go(func() { e.expire(ctx, kind, id, s.Now) })
			}
		}
	}
	return nil
}

func (e *expirer) expire(ctx context.Context, kind expiry, id string, now time.Time) {
	defer e.begun.Delete(id)
	e.Config.Logger.Warn("Ending what has been silent or at work for too long", "kind", kind.noun, "id", id)
	err := e.UpdateUnder(ctx, session.TheServer, kind.lock(id), func(s *session.Session) error {
		return kind.expire(trusted.Of(s), id, now)
	})
	if err != nil && ctx.Err() == nil && !errors.Is(err, model.ErrNotFound) {
		e.Config.Logger.Error("An expiry failed, and will be tried again", "kind", kind.noun, "id", id, "error", err)
	}
}
