package store

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

const (
	// SlowQueue is for work that must not hold up the rest.
	SlowQueue = "slow"
	// HostQueue is for calls to Git hosts, for which people wait.
	HostQueue = "hosts"
)

// Enqueue adds background work, which exists only if the transaction commits.
func (tx *Tx) Enqueue(work river.JobArgs) error {
	_, err := tx.store.queue.InsertTx(tx.ctx, tx.sql.(*sqlx.Tx).Tx, work, nil)
	return err
}

// EnqueueOnce is Enqueue unless the same work is waiting or being done.
func (tx *Tx) EnqueueOnce(work river.JobArgs) error {
	unfinished := []rivertype.JobState{
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled,
	}
	_, err := tx.store.queue.InsertTx(tx.ctx, tx.sql.(*sqlx.Tx).Tx, work, &river.InsertOpts{
		UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: unfinished},
	})
	return err
}

// NewWorkerClient returns a client, not yet started, that carries out background work.
func (s *Store) NewWorkerClient(workers *river.Workers, periodic ...*river.PeriodicJob) (*river.Client[*sql.Tx], error) {
	queues := map[string]river.QueueConfig{
		river.QueueDefault: {MaxWorkers: 16},
		SlowQueue:          {MaxWorkers: 4},
		HostQueue:          {MaxWorkers: 12, FetchCooldown: 50 * time.Millisecond, FetchPollInterval: 100 * time.Millisecond},
	}
	return river.NewClient(s.queueDriver, &river.Config{
		Logger:               s.queueLogger(),
		Workers:              workers,
		PeriodicJobs:         periodic,
		Queues:               queues,
		PollOnly:             true,
		FetchPollInterval:    500 * time.Millisecond,
		JobTimeout:           4 * time.Minute,
		RescueStuckJobsAfter: 5 * time.Minute,

		CompletedJobRetentionPeriod: time.Minute,
	})
}

// queueLogger leaves out River's account of its routine.
func (s *Store) queueLogger() *slog.Logger { return slog.New(warningsOnly{s.log.Handler()}) }

type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
