//go:build bench

package server_test

import (
	"bytes"
	"io"
	"testing"
	"time"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/test/testtools"
)

// BenchmarkTenTimesTheSize gives the cost of each byte of a large state and a large configuration, relative to one of a tenth of that.
func BenchmarkTenTimesTheSize(b *testing.B) {
	loam := testtools.BuildLoam(b)
	for name, prepare := range map[string]func(s *server, apply agentproto.Job, scale int) func(){
		"state": func(s *server, apply agentproto.Job, scale int) func() {
			state := stateOf(scale * 10e6)
			return func() { s.asAgent(apply.Token, agentproto.RoutePutState, bytes.NewReader(state), nil) }
		},
		"configuration": func(s *server, apply agentproto.Job, scale int) func() {
			archive := must(io.ReadAll(archiveOf(scale*5000, 2000)))
			version := must(s.api.ConfigurationVersions.Create(b.Context(), apply.WorkspaceID, tfe.ConfigurationVersionCreateOptions{}))
			return func() {
				require.NoError(b, s.api.ConfigurationVersions.UploadTarGzip(b.Context(), version.UploadURL, bytes.NewReader(archive)))
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			measure := func(scale int) (seconds, peak float64) {
				s, apply := startApply(b, loam, "")
				send := prepare(s, apply, scale)
				began := time.Now()
				send()
				return time.Since(began).Seconds() / float64(scale), s.peak() / float64(scale)
			}
			smallTime, smallPeak := measure(1)
			largeTime, largePeak := measure(10)
			b.ReportMetric(largeTime/smallTime, "time-ratio")
			b.ReportMetric(largePeak/smallPeak, "memory-ratio")
		})
	}
}
