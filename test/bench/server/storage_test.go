//go:build bench

package server_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-tfe"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

func (s *server) timed(route, body string) time.Duration {
	began := time.Now()
	require.NoError(s.b, s.call(s.b.Context(), adminToken, route, strings.NewReader(body), nil))
	return time.Since(began)
}

func percentile(samples []time.Duration, percent int) float64 {
	return slices.Sorted(slices.Values(samples))[len(samples)*percent/100].Seconds() * 1000
}

// BenchmarkBesideLargeStates changes a variable of another workspace and reads that workspace, every 5 ms. Turns in which
// states of 100 MB are uploaded back to back alternate with turns without.
func BenchmarkBesideLargeStates(b *testing.B) {
	state := stateOf(100e6)
	eachDatabase(b, func(b *testing.B, loam string, fresh func() string) {
		s, apply := startApply(b, loam, fresh())
		other := s.workspace("other")
		options := tfe.VariableCreateOptions{Key: new("a"), Category: new(tfe.CategoryEnv)}
		variable := must(s.api.Variables.Create(b.Context(), other.ID, options))
		var writes, reads [2][]time.Duration
		sampleUntil := func(turn int, done <-chan time.Time) {
			for len(done) == 0 {
				change := fmt.Sprintf(`{"data":{"attributes":{"value":"%d"}}}`, len(writes[turn]))
				writes[turn] = append(writes[turn], s.timed("PATCH /api/v2/workspaces/"+other.ID+"/vars/"+variable.ID, change))
				reads[turn] = append(reads[turn], s.timed("GET /api/v2/workspaces/"+other.ID, ""))
				time.Sleep(5 * time.Millisecond)
			}
		}
		beside := func(turn int, work func()) {
			done := make(chan time.Time, 1)
			go func() {
				defer func() { done <- time.Now() }()
				work()
			}()
			sampleUntil(turn, done)
		}
		for round := range 4 {
			beside(0, func() { time.Sleep(3 * time.Second) })
			beside(1, func() {
				for i := range 3 {
					s.asAgent(apply.Token, agentproto.RoutePutState, bytes.NewReader(withSerial(state, 3*round+i)), nil)
				}
			})
		}
		for name, samples := range map[string][2][]time.Duration{"write": writes, "read": reads} {
			b.ReportMetric(percentile(samples[1], 99), name+"-p99-ms")
			b.ReportMetric(percentile(samples[1], 99)/percentile(samples[0], 99), name+"-p99-ratio")
		}
	})
}

func BenchmarkPageOfResources(b *testing.B) {
	eachDatabase(b, func(b *testing.B, loam string, fresh func() string) {
		var servers []*server
		var routes [][]string
		for _, size := range []int{1e6, 100e6} {
			s, apply := startApply(b, loam, fresh())
			s.asAgent(apply.Token, agentproto.RoutePutState, bytes.NewReader(stateOf(size)), nil)
			pages := must(s.api.Workspaces.ReadByID(b.Context(), apply.WorkspaceID)).ResourceCount / 20
			var spread []string
			for i := range 101 {
				spread = append(spread, fmt.Sprintf("GET /api/v2/workspaces/%s/resources?page[number]=%d", apply.WorkspaceID, 1+i*(pages-1)/100))
			}
			servers, routes = append(servers, s), append(routes, spread)
		}
		var samples [2][]time.Duration
		for i := range 101 {
			for at, s := range servers {
				samples[at] = append(samples[at], s.timed(routes[at][i], ""))
			}
		}
		b.ReportMetric(percentile(samples[1], 50), "ms")
		b.ReportMetric(percentile(samples[1], 50)/percentile(samples[0], 50), "ratio")
	})
}

// BenchmarkDiskForHistory measures the whole database, with its indexes and, for SQLite, its free pages.
func BenchmarkDiskForHistory(b *testing.B) {
	eachDatabase(b, func(b *testing.B, loam string, fresh func() string) {
		database := fresh()
		s, apply := startApply(b, loam, database)
		disk := func() (size int64) {
			if database == "" {
				db := must(sql.Open("sqlite", filepath.Join(s.dir, "loam.db")))
				defer db.Close()
				must(db.Exec("PRAGMA wal_checkpoint(PASSIVE)"))
				return must(os.Stat(filepath.Join(s.dir, "loam.db"))).Size()
			}
			conn := must(pgx.Connect(b.Context(), database))
			defer conn.Close(b.Context())
			require.NoError(b, conn.QueryRow(b.Context(), "SELECT pg_database_size(current_database())").Scan(&size))
			return size
		}
		state, before := stateOf(1e6), disk()
		for i := range 100 {
			s.asAgent(apply.Token, agentproto.RoutePutState, bytes.NewReader(withSerial(state, i)), nil)
		}
		b.ReportMetric(float64(disk()-before)/float64(100*len(state)), "disk/size")
	})
}
