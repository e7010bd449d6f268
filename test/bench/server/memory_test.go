//go:build bench

package server_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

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

// stateOf returns a state of resources of half a kilobyte each.
func stateOf(size int) []byte {
	state := []byte(`{"version":4,"serial":1,"lineage":"one","outputs":{},"resources":[`)
	for i := 0; len(state) < size; i++ {
		state = fmt.Appendf(state,
			`{"mode":"managed","type":"thing","name":"n%d","provider":"provider[\"example.com/a/thing\"]",`+
				`"instances":[{"attributes":{"id":"%s","text":%q}}]},`,
			i, rand.Text(), strings.Repeat("word ", 70))
	}
	return append(state[:len(state)-1], "]}"...)
}

func BenchmarkLargeState(b *testing.B) {
	eachDatabase(b, func(b *testing.B, loam string, fresh func() string) {
		s, apply := startApply(b, loam, fresh())
		state, before := stateOf(50e6), s.peak()
		s.asAgent(apply.Token, agentproto.RoutePutState, bytes.NewReader(state), nil)
		s.finish(apply, true)
		version := must(s.api.StateVersions.ReadCurrent(b.Context(), apply.WorkspaceID))
		require.True(b, bytes.Equal(state, must(s.api.StateVersions.Download(b.Context(), version.DownloadURL))))
		b.ReportMetric((s.peak()-before)/float64(len(state)), "growth/size")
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
