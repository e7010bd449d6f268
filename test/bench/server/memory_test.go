//go:build bench

package server_test

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

// peak is the most bytes that the server has had resident. Only Linux tells.
func (s *server) peak() float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid)))
	return 1024 * must(strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64))
}

// startApply returns an apply that a new server's agent has begun.
func startApply(b *testing.B, loam, database string, flags ...string) (*server, agentproto.Job) {
	s := start(b, loam, b.TempDir(), database, flags...)
	s.run(s.workspace("large"), false)
	claim := s.register()
	planning := s.begin(claim)
	s.asAgent(planning.Token, agentproto.RoutePutPlan, strings.NewReader("a plan"), nil)
	s.finish(planning, true)
	return s, s.begin(claim)
}

// BenchmarkLargeState sends a state in each of the ways that there are, and downloads it.
func BenchmarkLargeState(b *testing.B) {
	const size = 100e6
	state := stateOf(size)
	encrypted := fmt.Appendf(nil, `{"serial":1,"lineage":"one","encrypted_data":%q,"encryption_version":"v0"}`,
		base64.StdEncoding.EncodeToString(must(io.ReadAll(io.LimitReader(rand.Reader, size*3/4)))))
	eachDatabase(b, func(b *testing.B, loam string, fresh func() string) {
		measure := func(name string, state []byte, send func(s *server, apply agentproto.Job)) {
			s, apply := startApply(b, loam, fresh())
			before := s.peak()
			send(s, apply)
			version := must(s.api.StateVersions.ReadCurrent(b.Context(), apply.WorkspaceID))
			require.True(b, bytes.Equal(state, must(s.api.StateVersions.Download(b.Context(), version.DownloadURL))))
			b.ReportMetric((s.peak()-before)/size, name+"-growth/size")
			b.ReportMetric(s.peak()/size, name+"-peak/size")
		}
		fromAgent := func(state []byte) func(*server, agentproto.Job) {
			return func(s *server, apply agentproto.Job) {
				s.asAgent(apply.Token, agentproto.RoutePutState, bytes.NewReader(state), nil)
			}
		}
		measure("agent", state, fromAgent(state))
		measure("encrypted", encrypted, fromAgent(encrypted))
		measure("inline", state, func(s *server, apply agentproto.Job) {
			s.finish(apply, true)
			must(s.api.Workspaces.Lock(b.Context(), apply.WorkspaceID, tfe.WorkspaceLockOptions{}))
			must(s.api.StateVersions.Create(b.Context(), apply.WorkspaceID, tfe.StateVersionCreateOptions{
				MD5: new(tffile.Checksum(state)), Serial: new(int64(100000)), State: new(base64.StdEncoding.EncodeToString(state)),
			}))
		})
	})
}

func BenchmarkLargeLog(b *testing.B) {
	eachDatabase(b, func(b *testing.B, loam string, fresh func() string) {
		s, apply := startApply(b, loam, fresh())
		const size = 100e6
		part, before := bytes.Repeat([]byte("a line of the log..\n"), 25_000), s.peak()
		for offset := 0; offset < size; offset += len(part) {
			s.asAgent(apply.Token, fmt.Sprint(agentproto.RouteLog, "?offset=", offset), bytes.NewReader(part), nil)
		}
		s.finish(apply, true)
		require.EqualValues(b, size,
			must(io.CopyBuffer(struct{ io.Writer }{io.Discard}, must(s.api.Applies.Logs(b.Context(), apply.ID)), make([]byte, 1<<20))))
		b.ReportMetric((s.peak()-before)/size, "growth/size")
	})
}
