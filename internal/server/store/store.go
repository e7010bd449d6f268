// Package store keeps the server's data in SQLite or PostgreSQL, with one set of queries for both.
//
// Reads see a snapshot and never wait for a writer. A write sees no concurrent change to what its Lock covers.
// Nothing large passes through a transaction: an Upload is stored before one, and a blob is downloaded after it.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
)

// Options say which database to open.
type Options struct {
	// PostgresURL selects PostgreSQL. Without it, SQLitePath is used.
	PostgresURL string
	SQLitePath  string
	// MasterKey returns the secret that protects the database's own key. It is told whether the
	// database is new, as only then may a secret be made up.
	MasterKey func(isNew bool) (string, error)
	// PreviousKey, if it is the one that protects the database, is replaced by MasterKey's.
	PreviousKey string
	// BlobStore is the s3:// address of the bucket for contents. Without it they go into the database.
	// PreviousBlobStore is a bucket that they are leaving.
	BlobStore, PreviousBlobStore string
	Logger                       *slog.Logger
}

// Store is an open database.
type Store struct {
	// Failures count, for metrics, the writes and requests that failed.
	Failures Failures

	writer, reader *sqlx.DB
	postgres       bool
	postgresConfig *pgx.ConnConfig
	sqlitePath     string
	turns          turns
	// buckets are by their addresses. target is the one for new contents, or empty for the database.
	buckets map[string]*bucket
	target  string
	// queuePool is nil on SQLite, where the queue shares the one writer.
	queuePool     *sqlx.DB
	queueDriver   riverdriver.Driver[*sql.Tx]
	queue         *river.Client[*sql.Tx]
	keys          *keys
	hub           hub
	log           *slog.Logger
	stopListening func()
}

// Open connects, checks the key and brings the schema up to date. A database with another key, or
// from a newer loam, is refused untouched.
func Open(ctx context.Context, options Options) (*Store, error) {
	s, err := connect(ctx, options)
	if err != nil {
		return nil, err
	}
	if err = s.prepare(ctx, options); err == nil {
		s.queue, err = river.NewClient(s.queueDriver, &river.Config{Logger: s.log})
	}
	if err != nil {
		return nil, s.giveUp(err)
	}
	if err := s.checkBuckets(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func connect(ctx context.Context, options Options) (_ *Store, err error) {
	s := &Store{log: options.Logger, postgres: options.PostgresURL != "", stopListening: func() {}}
	if err := s.openBuckets(options); err != nil {
		return nil, err
	}
	if s.postgres {
		err = s.openPostgres(ctx, options.PostgresURL)
	} else {
		err = s.openSQLite(ctx, options.SQLitePath)
	}
	if err != nil {
		return nil, s.giveUp(err)
	}
	return s, nil
}

func (s *Store) giveUp(cause error) error {
	return errors.Join(fmt.Errorf("opening the database: %w", cause), s.Close())
}

// Close ends all connections.
func (s *Store) Close() error {
	s.stopListening()
	var failures []error
	for _, pool := range []*sqlx.DB{s.reader, s.queuePool, s.writer} {
		if pool != nil {
			failures = append(failures, pool.Close())
		}
	}
	return errors.Join(failures...)
}

// Ping checks that the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.reader.PingContext(ctx) }
