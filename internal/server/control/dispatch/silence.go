package dispatch

import (
	"context"

	"k8s.io/utils/clock"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/pools"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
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
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C():
		}
		err := c.Update(ctx, session.TheServer, func(s *session.Session) error {
			if clock.Since(lastLook) > lease/2 {
				listeningSince = clock.Now()
			}
			if clock.Since(listeningSince) < lease {
				return nil
			}
			return expireSilence(s)
		})
		lastLook = clock.Now()
		if err != nil && ctx.Err() == nil {
			listeningSince = lastLook
			c.Config.Logger.Error("Checking the leases failed", "error", err)
		}
	}
}

// expireSilence ends the leases, agents and run tasks whose time is up.
func expireSilence(s *session.Session) error {
	for _, expireOne := range []func() (bool, error){
		func() (bool, error) { return expireLease(s) },
		func() (bool, error) { return pools.ExpireAgent(trusted.Of(s)) },
		func() (bool, error) { return runs.ExpireTask(trusted.Of(s)) },
	} {
		for found := true; found; {
			var err error
			if found, err = expireOne(); err != nil {
				return err
			}
		}
	}
	return nil
}
