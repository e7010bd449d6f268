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

// Advisory locks, and the channel on which servers tell each other of changes.
const (
	writeLock      = 0x6c6f616d01
	migrationLock  = 0x6c6f616d02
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
	db := sqlx.NewDb(stdlib.OpenDB(*config), "pgx")
	db.SetMaxOpenConns(16)
	db.SetMaxIdleConns(16)
	s.writer = db
	s.reader = db
	s.queueDriver = riverdatabasesql.New(db.DB)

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
	for _, change := range tx.changes {
		payload, err := json.Marshal(change)
		if err != nil {
			return err
		}
		if err := tx.exec("SELECT pg_notify(?, ?)", changesChannel, string(payload)); err != nil {
			return err
		}
	}
	return nil
}

func isPostgresDuplicate(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == "23505"
}
