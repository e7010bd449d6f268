package agent

import (
	"context"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// maxRetryDelay is short, since a lease runs out while the agent waits.
	maxRetryDelay = 2 * time.Second
	// warnEvery is how many failed tries there are to a line in the log.
	warnEvery = 30
)

// retry calls try until it succeeds, the server refuses, it returns a final error, or ctx ends.
func retry(ctx context.Context, log *slog.Logger, what string, try func() error) error {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = 100*time.Millisecond, maxRetryDelay
	failures := 0
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := try()
		if refused(err) {
			err = final(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(delays), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
		if failures++; failures%warnEvery == 1 {
			log.Warn(what+" failed; trying again", "error", err)
		}
	}))
	return err
}

// final marks an error that retry returns at once.
func final(err error) error { return backoff.Permanent(err) }
