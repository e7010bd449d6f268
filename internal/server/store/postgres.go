package store

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"github.com/loam-iac/loam/internal/server/model"
)

const (
	// writeLock is the advisory lock that every write takes, alone or shared.
	writeLock = 0x6c6f616d01
	// changesChannel is where servers tell each other of changes.
	changesChannel = "loam_changes"
)

func (s *Store) openPostgres(ctx context.Context, address string) error {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		// The parser's own message may quote the password.
		return errors.New("the address is not a valid postgres://user:password@host/database")
	}
	// A server that freezes in a write must not hold the others up for long.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = "20s"
	s.postgresConfig = config
	// Each has connections of its own, so that writers who wait for a lock leave some for the others.
	s.writer = openPool(config, 16)
	s.reader = openPool(config, 8)
	s.queuePool = openPool(config, 4)
	s.queueDriver = riverdatabasesql.New(s.queuePool.DB)

	conn, err := connectListener(ctx, config)
	if err != nil {
		return err
	}
	listening, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	s.stopListening = func() { cancel(); <-done }
	go func() {
		defer close(done)
		s.listen(listening, conn, config)
	}()
	return nil
}

func openPool(config *pgx.ConnConfig, size int) *sqlx.DB {
	db := sqlx.NewDb(stdlib.OpenDB(*config), "pgx")
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(5 * time.Minute)
	return db
}

func connectListener(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, "LISTEN "+changesChannel); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn, nil
}

// listen passes on the changes that any server commits, and reconnects until ctx ends.
func (s *Store) listen(ctx context.Context, conn *pgx.Conn, config *pgx.ConnConfig) {
	for {
		err := s.relay(ctx, conn)
		for err != nil {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
			}
			s.log.Warn("Reconnecting to hear the database's changes", "error", err)
			conn, err = connectListener(ctx, config)
		}
		s.hub.publish(model.Change{Kind: model.ChangedAnything})
	}
}

func (s *Store) relay(ctx context.Context, conn *pgx.Conn) error {
	defer conn.Close(ctx)
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		var change model.Change
		if err := json.Unmarshal([]byte(notification.Payload), &change); err != nil {
			return err
		}
		s.hub.publish(change)
	}
}

func (tx *Tx) notifyServers() error {
	if len(tx.changes) == 0 {
		return nil
	}
	payloads, err := json.Marshal(tx.changes)
	if err != nil {
		return err
	}
	_, err = tx.run("SELECT pg_notify(?, change::text) FROM json_array_elements(?::text::json) change", changesChannel, string(payloads))
	return err
}

// The errors of PostgreSQL that mean something to loam.
const (
	postgresDuplicate = "23505"
	postgresDiskFull  = "53100"
)

func isPostgres(err error, code string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == code
}
