package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
)

// duty is long work of which other processes must know. Its lock ends with the process that holds it.
type duty struct {
	// key is the advisory lock in PostgreSQL, and suffix ends the name of the lock file beside SQLite's.
	key    int64
	suffix string
}

var (
	migrating = duty{0x6c6f616d02, "-migration.lock"}
	sweeping  = duty{0x6c6f616d03, "-sweep.lock"}
	backingUp = duty{0x6c6f616d04, "-backup.lock"}
)

// lockMode is a way to take a duty's lock, on PostgreSQL and on a file.
type lockMode struct {
	statement string
	onFile    func(*flock.Flock) (bool, error)
}

var (
	awaitAlone  = lockMode{"SELECT TRUE FROM pg_advisory_lock($1)", func(f *flock.Flock) (bool, error) { return true, f.Lock() }}
	awaitShared = lockMode{"SELECT TRUE FROM pg_advisory_lock_shared($1)", func(f *flock.Flock) (bool, error) { return true, f.RLock() }}
	tryAlone    = lockMode{"SELECT pg_try_advisory_lock($1)", (*flock.Flock).TryLock}
)

// during runs work with a duty's lock, or not at all if it only tries and another has that.
func (s *Store) during(ctx context.Context, d duty, mode lockMode, work func() error) (ran bool, err error) {
	if s.postgres {
		conn, err := pgx.ConnectConfig(ctx, s.postgresConfig)
		if err != nil {
			return false, fmt.Errorf("connecting to the database: %w", err)
		}
		defer release(context.WithoutCancel(ctx), conn)
		if err := conn.QueryRow(ctx, mode.statement, d.key).Scan(&ran); err != nil || !ran {
			return false, err
		}
		return true, work()
	}
	file := flock.New(s.sqlitePath + d.suffix)
	if ran, err = mode.onFile(file); err != nil || !ran {
		return false, errors.Join(err, file.Close())
	}
	defer file.Close()
	return true, work()
}

// release unlocks first, as PostgreSQL notices a closed connection only a moment later. A broken one frees the lock too.
func release(ctx context.Context, conn *pgx.Conn) {
	_, _ = conn.Exec(ctx, "SELECT pg_advisory_unlock_all()")
	_ = conn.Close(ctx)
}

// SweepAlone runs sweep, unless another server is sweeping.
func (s *Store) SweepAlone(ctx context.Context, sweep func() error) error {
	_, err := s.during(ctx, sweeping, tryAlone, sweep)
	return err
}

// backupRuns matters only for buckets. A backup's snapshot keeps what is in the database.
func (s *Store) backupRuns(ctx context.Context) (bool, error) {
	if len(s.buckets) == 0 {
		return false, nil
	}
	free, err := s.during(ctx, backingUp, tryAlone, func() error { return nil })
	return !free, err
}
