package store_test

import (
	"os"
	"testing"

	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/store"
	"github.com/loam-iac/loam/internal/server/store/storetest"
)

// The migration that brings contents ends with an index on runs, and waits there for a lock while its connection is killed.
func TestMigrationThatIsKilledFinishesAtTheNextStart(t *testing.T) {
	t.Parallel()
	options := optionsFor(t, storetest.Postgres(t))
	s, db := &site{t: t, options: options}, direct(t, options)
	schema := must(goose.NewProvider(goose.DialectPostgres, db, os.DirFS("migrations"), goose.WithTableName("schema_versions")))
	must(schema.UpTo(t.Context(), 13))
	blocker := must(db.Begin())
	must(blocker.Exec("LOCK TABLE runs"))

	opened := make(chan error)
	go func() {
		_, err := store.Open(t.Context(), options)
		opened <- err
	}()
	s.awaitWaiters(1)
	must(db.Exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"))
	require.Error(t, <-opened)
	require.NoError(t, blocker.Rollback())

	again := newSite(t, options)
	again.requireHolds(again.keep("ws-a", threeParts, nil), threeParts)
}
