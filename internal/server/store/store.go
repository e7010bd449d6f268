// Package store keeps the server's data in SQLite or PostgreSQL, with one set of queries for both.
//
// Writes are serialised, in either database, so a write transaction sees no concurrent change.
// Reads see a snapshot and never wait for a writer.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"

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
	Logger      *slog.Logger
}

// Store is an open database.
type Store struct {
	// In PostgreSQL the two are one pool.
	writer, reader *sqlx.DB
	postgres       bool
	queueDriver    riverdriver.Driver[*sql.Tx]
	queue          *river.Client[*sql.Tx]
	keys           *keys
	hub            hub
	log            *slog.Logger
	stopListening  func()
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
	return s, nil
}

func connect(ctx context.Context, options Options) (_ *Store, err error) {
	s := &Store{log: options.Logger, postgres: options.PostgresURL != "", stopListening: func() {}}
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
	if s.writer == nil {
		return nil
	}
	return errors.Join(s.reader.Close(), s.writer.Close())
}

// Ping checks that the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.reader.PingContext(ctx) }
