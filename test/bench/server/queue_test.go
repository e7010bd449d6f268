//go:build bench

package server_test

import (
	"log/slog"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
	"github.com/loam-iac/loam/internal/server/store/storetest"
)

// queued returns a store in which 50 projects each have so many jobs queued.
func queued(b *testing.B, database string, each int) *store.Store {
	db := must(store.Open(b.Context(), store.Options{
		PostgresURL: database, SQLitePath: filepath.Join(b.TempDir(), "loam.db"), Logger: slog.Default(),
		MasterKey: func(bool) (string, error) { return key, nil },
	}))
	b.Cleanup(func() { require.NoError(b, db.Close()) })
	require.NoError(b, db.Update(b.Context(), func(tx *store.Tx) error {
		require.NoError(b, store.Organizations.Insert(tx, &model.Organization{OrganizationSettings: model.OrganizationSettings{Name: org}}))
		for range 50 {
			project := &model.Project{ID: model.NewID("prj"), Organization: org}
			project.Name = project.ID
			w := &model.Workspace{ID: model.NewID("ws"), Organization: org, ProjectID: project.ID}
			w.Name = w.ID
			run := &model.Run{ID: model.NewID("run"), Organization: org, WorkspaceID: w.ID}
			require.NoError(b, store.Projects.Insert(tx, project))
			require.NoError(b, store.Workspaces.Insert(tx, w))
			require.NoError(b, tx.InsertRun(run))
			for range each {
				job := &model.Job{ID: model.NewID("plan"), RunID: run.ID}
				job.Queue(w, time.Now())
				require.NoError(b, store.Jobs.Insert(tx, job))
			}
		}
		return nil
	}))
	if database != "" {
		conn := must(pgx.Connect(b.Context(), database))
		defer conn.Close(b.Context())
		must(conn.Exec(b.Context(), "ANALYZE")) // As autovacuum would have, while the queue grew.
	}
	return db
}

// BenchmarkTheNextTurn times the queries by which a claim chooses its job, with 10,000 queued against 100.
func BenchmarkTheNextTurn(b *testing.B) {
	measure := func(b *testing.B, fresh func() string) {
		var medians []float64
		for _, each := range []int{2, 200} {
			db := queued(b, fresh(), each)
			var samples []time.Duration
			for range 101 {
				began := time.Now()
				require.NoError(b, db.View(b.Context(), func(tx *store.Tx) error {
					first := must(tx.PoolShares(model.BuiltinPoolID))[0]
					require.NotEmpty(b, must(tx.WaitingJobs(model.BuiltinPoolID, first.ProjectID, 100)))
					return nil
				}))
				samples = append(samples, time.Since(began))
			}
			slices.Sort(samples)
			medians = append(medians, samples[50].Seconds())
		}
		b.ReportMetric(medians[1]*1000, "turn-ms")
		b.ReportMetric(medians[1]/medians[0], "turn-ratio")
	}
	b.Run("SQLite", func(b *testing.B) { measure(b, func() string { return "" }) })
	b.Run("PostgreSQL", func(b *testing.B) { measure(b, func() string { return storetest.Postgres(b) }) })
}
