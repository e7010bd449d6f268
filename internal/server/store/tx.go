package store

import (
	"context"
	"database/sql"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jmoiron/sqlx"

	"github.com/loam-iac/loam/internal/server/model"
)

// Tx is a transaction. It must not outlive the function that it was given to.
type Tx struct {
	ctx     context.Context
	sql     *sqlx.Tx
	store   *Store
	changes []model.Change
	writes  int
}

// View runs read on a snapshot.
func (s *Store) View(ctx context.Context, read func(*Tx) error) error {
	var options *sql.TxOptions
	if s.postgres {
		options = &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	}
	return s.transact(ctx, s.reader, options, read)
}

// Update runs write alone, and commits unless it fails.
func (s *Store) Update(ctx context.Context, write func(*Tx) error) error {
	var changes []model.Change
	err := s.transact(ctx, s.writer, nil, func(tx *Tx) error {
		if !s.postgres {
			defer func() { changes = tx.changes }()
			return write(tx)
		}
		if err := tx.exec("SELECT pg_advisory_xact_lock(?)", writeLock); err != nil {
			return err
		}
		if err := write(tx); err != nil {
			return err
		}
		return tx.notifyServers()
	})
	if err == nil {
		s.hub.publish(changes...)
	}
	return err
}

func (s *Store) transact(ctx context.Context, db *sqlx.DB, options *sql.TxOptions, work func(*Tx) error) error {
	conn, err := db.Connx(ctx)
	if err != nil {
		return fmt.Errorf("connecting to the database: %w", err)
	}
	defer conn.Close()
	// Transactions are short. One that has its connection runs to its end, as a cancellation would
	// cost the connection and leave a commit in doubt.
	ctx = context.WithoutCancel(ctx)
	tx, err := conn.BeginTxx(ctx, options)
	if err != nil {
		return fmt.Errorf("beginning a transaction: %w", err)
	}
	defer tx.Rollback() //nolint:errcheck // It fails after a commit, and otherwise an error is already on its way.
	if err := work(&Tx{ctx: ctx, sql: tx, store: s}); err != nil {
		return err
	}
	return failureOf("COMMIT", tx.Commit())
}

// Notify tells subscribers of a change, once the transaction has committed.
func (tx *Tx) Notify(change model.Change) {
	if !slices.Contains(tx.changes, change) {
		tx.changes = append(tx.changes, change)
	}
}

// Writes counts the statements so far that may have changed something.
func (tx *Tx) Writes() int { return tx.writes }

func (tx *Tx) exec(statement string, args ...any) error {
	tx.writes++
	statement, args, err := tx.bind(statement, args)
	if err != nil {
		return err
	}
	_, err = tx.sql.ExecContext(tx.ctx, statement, args...)
	return failureOf(statement, err)
}

// failureOf names the statement that failed by its start, which has no values.
func failureOf(statement string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("running %.60q: %w", statement, err)
}

// column returns the one column that a statement selects.
func column[V any](tx *Tx, statement string, args ...any) ([]V, error) {
	statement, args, err := tx.bind(statement, args)
	if err != nil {
		return nil, err
	}
	var values []V
	err = tx.sql.SelectContext(tx.ctx, &values, statement, args...)
	return values, failureOf(statement, err)
}

// bind expands slices and rewrites placeholders. It refuses the text that only one of the databases takes.
func (tx *Tx) bind(statement string, args []any) (string, []any, error) {
	statement, args, err := sqlx.In(statement, args...)
	if err != nil {
		return "", nil, err
	}
	for _, arg := range args {
		if v := reflect.ValueOf(arg); v.Kind() == reflect.String && (strings.ContainsRune(v.String(), 0) || !utf8.ValidString(v.String())) {
			return "", nil, model.Malformed("text must be UTF-8 without NUL characters")
		}
	}
	return tx.sql.Rebind(statement), args, nil
}
