//go:build bench

package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/server/store/storetest"
	"github.com/loam-iac/loam/test/testtools"
)

// oneLock is the last release in which every write took the same lock.
const oneLock = "f16045f"

func buildRelease(b *testing.B, commit string) string {
	dir := b.TempDir()
	build := exec.Command("sh", "-c", `git archive "$1" | tar -xC "$2" && cd "$2" && go build -o loam ./cmd/loam`, "sh", commit, dir)
	build.Dir = testtools.Root()
	out, err := build.CombinedOutput()
	require.NoError(b, err, "%s", out)
	return filepath.Join(dir, "loam")
}

// distant returns the address of a database behind a proxy, which delays all that is sent to it by lag.
func distant(b *testing.B, database string, lag *atomic.Int64) string {
	address, listener := must(url.Parse(database)), must(net.Listen("tcp", "127.0.0.1:0"))
	b.Cleanup(func() { listener.Close() })
	target := address.Host
	serve := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		defer server.Close()
		go io.Copy(client, server) //nolint:errcheck // It ends with either connection.
		for piece := make([]byte, 64<<10); err == nil; {
			var n int
			if n, err = client.Read(piece); err == nil {
				time.Sleep(time.Duration(lag.Load()))
				_, err = server.Write(piece[:n])
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go serve(client)
		}
	}()
	address.Host = listener.Addr().String()
	return address.String()
}

// BenchmarkJobsOnADistantDatabase has 50 agents claim, start and finish the plans of 100 workspaces for 20 s, on one server.
func BenchmarkJobsOnADistantDatabase(b *testing.B) {
	jobsPerSecond := func(loam string) float64 {
		var lag, finished atomic.Int64
		s := start(b, loam, b.TempDir(), distant(b, storetest.Postgres(b), &lag))
		var workspaces []*tfe.Workspace
		for i := range 100 {
			workspaces = append(workspaces, s.workspace(fmt.Sprint("web-", i)))
		}
		const queued, window = 1500, 20 * time.Second
		for i := range queued {
			s.run(workspaces[i%len(workspaces)], true)
		}
		var claims []string
		for range 50 {
			claims = append(claims, s.register())
		}
		lag.Store(int64(5 * time.Millisecond))
		ctx, stop := context.WithCancel(b.Context())
		var agents sync.WaitGroup
		for _, claim := range claims {
			agents.Go(func() {
				for s.doJob(ctx, claim) == nil {
					finished.Add(1)
				}
			})
		}
		// The agents all begin with a claim, which would count against the slower server.
		for deadline := time.Now().Add(time.Minute); finished.Load() < 50 && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		before := finished.Load()
		time.Sleep(window)
		after := finished.Load()
		stop()
		agents.Wait()
		require.Less(b, after, int64(queued-50), "the queue ran dry")
		return float64(after-before) / window.Seconds()
	}
	earlier, now := jobsPerSecond(buildRelease(b, oneLock)), jobsPerSecond(testtools.BuildLoam(b))
	b.ReportMetric(earlier, "earlier-jobs/s")
	b.ReportMetric(now, "jobs/s")
	b.ReportMetric(now/earlier, "ratio")
}

func (s *server) doJob(ctx context.Context, claim string) error {
	call := func(token, route, body string, into any) error {
		return s.call(ctx, token, strings.Replace(route, " ", " "+agentproto.Prefix, 1), strings.NewReader(body), into)
	}
	var job agentproto.Job
	for job.ID == "" {
		if err := call(agentToken, claim, "", &job); err != nil {
			return err
		}
	}
	if err := call(job.Token, agentproto.RouteHeartbeat, "{}", nil); err != nil {
		return err
	}
	return call(job.Token, agentproto.RouteFinish, string(must(json.Marshal(agentproto.Result{Outcome: agentproto.Succeeded}))), nil)
}
