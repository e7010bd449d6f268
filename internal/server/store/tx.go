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
	ctx context.Context
	// sql is a transaction, or within this package a pool, on which each statement commits by itself.
	sql   sqlx.ExtContext
	store *Store
	lock  Lock
	// roots are those that the transaction has locked.
	roots   []string
	changes []model.Change
	// newRuns has an organization's name for each of its runs that is still to be counted.
	newRuns []string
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
	return s.UpdateUnder(ctx, Exclusive, write)
}

// UpdateUnder is Update for a write that changes only what the lock allows.
func (s *Store) UpdateUnder(ctx context.Context, lock Lock, write func(*Tx) error) error {
	root, err := s.findRoot(ctx, lock)
	if err != nil {
		return err
	}
	if s.postgres && (root != "" || !lock.shared) {
		leave, err := s.turns.await(ctx, root)
		if err != nil {
			return err
		}
		defer leave()
	}
	var changes []model.Change
	err = s.transact(ctx, s.writer, nil, func(tx *Tx) error {
		tx.lock = lock
		if err := tx.take(ctx, root); err != nil {
			return err
		}
		if err := write(tx); err != nil {
			return err
		}
		if s.postgres {
			if err := tx.notifyServers(); err != nil {
				return err
			}
		} else {
			changes = tx.changes
		}
		return tx.countNewRuns()
	})
	if err == nil {
		s.hub.publish(changes...)
	}
	return s.noteFull(err)
}

// unlocked runs one statement that needs no lock, because no use case reads a row and then writes what that changes.
// It returns how many rows it has changed.
func (s *Store) unlocked(ctx context.Context, statement string, args ...any) (int64, error) {
	changed, err := (&Tx{ctx: ctx, sql: s.writer, store: s}).run(statement, args...)
	return changed, s.noteFull(err)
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

// exec runs a statement that may change any row, and so needs the Exclusive lock.
func (tx *Tx) exec(statement string, args ...any) error {
	return tx.execOn("any table", "", statement, args...)
}

// execOn runs a statement that changes only one row, or what belongs to that.
func (tx *Tx) execOn(table, id, statement string, args ...any) error {
	if err := tx.checkWrite(table, id); err != nil {
		return err
	}
	_, err := tx.run(statement, args...)
	return err
}

// run returns how many rows the statement has changed.
func (tx *Tx) run(statement string, args ...any) (int64, error) {
	tx.writes++
	statement, args, err := tx.bind(statement, args)
	if err != nil {
		return 0, err
	}
	result, err := tx.sql.ExecContext(tx.ctx, statement, args...)
	if err != nil {
		return 0, failureOf(statement, err)
	}
	return result.RowsAffected()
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
	err = sqlx.SelectContext(tx.ctx, tx.sql, &values, statement, args...)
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
