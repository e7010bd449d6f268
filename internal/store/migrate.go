package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations/*.sql
var migrations embed.FS

// prepare loads the keys and migrates, one server at a time.
func (s *Store) prepare(ctx context.Context, masterKey func(isNew bool) (string, error)) error {
	dialect := goose.DialectSQLite3
	if s.postgres {
		dialect = goose.DialectPostgres
		conn, err := s.writer.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		if _, err := conn.ExecContext(ctx, "SELECT pg_advisory_lock($1)", migrationLock); err != nil {
			return err
		}
		defer conn.ExecContext(ctx, "SELECT pg_advisory_unlock($1)", migrationLock) //nolint:errcheck // A broken connection frees it too.
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	schema, err := goose.NewProvider(dialect, s.writer.DB, files, goose.WithTableName("schema_versions"))
	if err != nil {
		return err
	}
	have, want, err := schema.GetVersions(ctx)
	if err != nil {
		return err
	}
	if have > want {
		return fmt.Errorf("it has schema version %d, from a newer loam; this one knows versions up to %d", have, want)
	}

	var wrapped []byte
	if have > 0 {
		err := s.writer.GetContext(ctx, &wrapped, "SELECT wrapped FROM data_keys WHERE id = 1")
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
	}
	secret, err := masterKey(wrapped == nil)
	if err != nil {
		return err
	}
	if s.keys, err = openKeys(secret, wrapped); err != nil {
		return err
	}

	if _, err := schema.Up(ctx); err != nil {
		return err
	}
	if wrapped == nil {
		if _, err := s.writer.ExecContext(ctx, s.writer.Rebind("INSERT INTO data_keys VALUES (1, ?)"), s.keys.wrapped); err != nil {
			return err
		}
	}
	queue, err := rivermigrate.New(s.queueDriver, &rivermigrate.Config{Logger: s.queueLogger()})
	if err != nil {
		return err
	}
	_, err = queue.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}
