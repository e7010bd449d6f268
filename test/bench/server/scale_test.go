//go:build bench

package server_test

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-tfe"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
	"github.com/loam-iac/loam/internal/server/store/storetest"
	"github.com/loam-iac/loam/test/testtools"
)

// populate adds workspaces with ten ended runs each, straight to the database of a running server.
func populate(b *testing.B, dir, database string, workspaces int) {
	db := must(store.Open(b.Context(), store.Options{
		PostgresURL: database, SQLitePath: filepath.Join(dir, "loam.db"), MasterKey: func(bool) (string, error) {
			return key, nil
		}, Logger: slog.Default(),
	}))
	defer db.Close()
	for range workspaces / 100 {
		require.NoError(b, db.Update(b.Context(), func(tx *store.Tx) (err error) {
			project := must(store.Organizations.Get(tx, org)).DefaultProjectID
			for range 100 {
				err = cmp.Or(err, addWorkspace(tx, project))
			}
			return err
		}))
	}
	if database != "" {
		// A database that has grown over months has been vacuumed on the way.
		conn := must(pgx.Connect(b.Context(), database))
		defer conn.Close(b.Context())
		must(conn.Exec(b.Context(), "VACUUM ANALYZE"))
	}
}

func addWorkspace(tx *store.Tx, projectID string) error {
	w := &model.Workspace{ID: model.NewID("ws"), Organization: org, ProjectID: projectID, CreatedAt: time.Now()}
	w.Name, w.ExecutionMode, w.Sequence = w.ID, model.ExecuteRemote, 10
	err := store.Workspaces.Insert(tx, w)
	for sequence := range w.Sequence {
		run := &model.Run{
			ID: model.NewID("run"), PlanID: model.NewID("plan"), ApplyID: model.NewID("apply"), Organization: org, WorkspaceID: w.ID,
			Sequence: sequence, Status: model.RunApplied, CreatedAt: time.Now(),
		}
		err = cmp.Or(err, tx.InsertRun(run))
		for _, id := range []string{run.PlanID, run.ApplyID} {
			err = cmp.Or(err,
				store.Jobs.Insert(tx, &model.Job{ID: id, RunID: run.ID, Status: model.JobFinished, PoolID: model.BuiltinPoolID, AgentID: "gone"}))
		}
	}
	return err
}

// populated is a server with what each measurement needs.
type populated struct {
	*server
	workspace *tfe.Workspace
	claim     string
}

func (p populated) timeList(path string) time.Duration {
	began := time.Now()
	require.NoError(p.b, p.call(p.b.Context(), adminToken, "GET /api/v2"+path, nil, nil))
	return time.Since(began)
}

func (p populated) timeClaim() time.Duration {
	p.run(p.workspace, true)
	began := time.Now()
	job := p.begin(p.claim)
	took := time.Since(began)
	p.finish(job, false)
	return took
}

func BenchmarkTenTimesTheData(b *testing.B) {
	eachDatabase(b, func(b *testing.B, loam string, fresh func() string) {
		var servers []populated
		for _, workspaces := range []int{1_000, 10_000} {
			dir, database := b.TempDir(), fresh()
			s := start(b, loam, dir, database)
			populate(b, dir, database, workspaces)
			servers = append(servers, populated{s, s.workspace("measured"), s.register()})
		}
		measure := func(name string, once func(populated) time.Duration) {
			samples := make([][]time.Duration, len(servers))
			for range 101 {
				for i, p := range servers {
					samples[i] = append(samples[i], once(p))
				}
			}
			small, large := slices.Sorted(slices.Values(samples[0]))[50], slices.Sorted(slices.Values(samples[1]))[50]
			b.ReportMetric(large.Seconds()*1000, name+"-ms")
			b.ReportMetric(large.Seconds()/small.Seconds(), name+"-ratio")
		}
		measure("claim", populated.timeClaim)
		measure("workspaces", func(p populated) time.Duration { return p.timeList("/organizations/default/workspaces") })
		measure("runs", func(p populated) time.Duration { return p.timeList("/organizations/default/runs") })
		measure("unfinished", func(p populated) time.Duration {
			return p.timeList("/organizations/default/runs?filter[status_group]=non_final")
		})
	})
}

func BenchmarkFiftyAgentsOnTwoServers(b *testing.B) {
	const agents, jobs = 50, 2000
	loam, database := testtools.BuildLoam(b), storetest.Postgres(b)
	servers := []*server{start(b, loam, b.TempDir(), database), start(b, loam, b.TempDir(), database)}
	workspace, claims := servers[0].workspace("busy"), map[string]int{}
	for i := range jobs {
		claims[servers[i%2].run(workspace, true).Plan.ID] = 0
	}
	began, done := time.Now(), make(chan string)
	ctx, stop := context.WithCancel(b.Context())
	var working sync.WaitGroup
	for i := range agents {
		s := servers[i%2]
		claim := strings.Replace(s.register(), " ", " "+agentproto.Prefix, 1)
		working.Go(func() {
			for ctx.Err() == nil {
				var job agentproto.Job
				if err := s.call(ctx, agentToken, claim, nil, &job); err != nil || job.ID == "" {
					assert.True(b, err == nil || ctx.Err() != nil, err)
					continue
				}
				s.asAgent(job.Token, agentproto.RouteHeartbeat, agentproto.Heartbeat{}, nil)
				s.finish(job, false)
				done <- job.ID
			}
		})
	}
	for range jobs {
		claims[<-done]++
	}
	b.ReportMetric(jobs/time.Since(began).Seconds(), "jobs/s")
	stop()
	go func() { working.Wait(); close(done) }()
	for id := range done {
		claims[id]++
	}
	require.Equal(b, slices.Repeat([]int{1}, jobs), slices.Collect(maps.Values(claims)))
}
