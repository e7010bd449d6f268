package store

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
)

func (s *Store) openSQLite(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	// SQLite gives its journal the mode of this file.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	s.sqlitePath = path
	address := (&url.URL{Scheme: "file", Path: path}).String() + "?_time_format=sqlite&_pragma=busy_timeout(30000)"
	writing := "&_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=journal_size_limit(8388608)&_pragma=synchronous(FULL)" +
		"&_pragma=foreign_keys(ON)"
	if info.Size() == 0 {
		writing = "&_pragma=auto_vacuum(INCREMENTAL)" + writing
	}
	writer, err := sqlx.ConnectContext(ctx, "sqlite", address+writing)
	if err != nil {
		return err
	}
	reader, err := sqlx.ConnectContext(ctx, "sqlite", address+"&_pragma=query_only(ON)")
	if err != nil {
		return errors.Join(err, writer.Close())
	}
	writer.SetMaxOpenConns(1)
	reader.SetMaxOpenConns(8)
	reader.SetMaxIdleConns(8)
	s.writer = writer
	s.reader = reader
	s.queueDriver = riversqlite.New(writer.DB)
	return nil
}

func isSQLite(err error, codes ...int) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(codes, failure.Code())
}

// Shrink gives the free pages of SQLite's file back, a few at a time. PostgreSQL's own vacuum does that for it.
// A file that an earlier release made must first be written anew, once. Writes wait for that, so it is done only if mayPause.
func (s *Store) Shrink(ctx context.Context, mayPause bool) error {
	if s.postgres {
		return nil
	}
	var file struct{ Shrinks, Free, Pages int }
	const pages = "SELECT auto_vacuum AS shrinks, freelist_count AS free, page_count AS pages " +
		"FROM pragma_auto_vacuum, pragma_freelist_count, pragma_page_count"
	if err := s.writer.GetContext(ctx, &file, pages); err != nil {
		return err
	}
	if file.Shrinks == 0 && mayPause && file.Free > file.Pages/10 {
		s.log.Info("Rewriting the database's file once, so that it can shrink; writes wait meanwhile")
		if _, err := s.writer.ExecContext(ctx, "PRAGMA auto_vacuum = INCREMENTAL; VACUUM"); err != nil {
			return fmt.Errorf("rewriting the database's file: %w", s.noteFull(err))
		}
	}
	const atOnce = 256
	for ; file.Shrinks != 0 && file.Free > 0; file.Free -= atOnce {
		if err := s.runPragma(ctx, fmt.Sprintf("incremental_vacuum(%d)", atOnce)); err != nil {
			return err
		}
	}
	return s.runPragma(ctx, "wal_checkpoint(PASSIVE)")
}

// runPragma reads all of the rows, as SQLite does some of the work for each.
func (s *Store) runPragma(ctx context.Context, pragma string) error {
	rows, err := s.writer.QueryContext(ctx, "PRAGMA "+pragma)
	if err != nil {
		return failureOf(pragma, s.noteFull(err))
	}
	defer rows.Close()
	for rows.Next() {
	}
	return failureOf(pragma, s.noteFull(rows.Err()))
}
