//go:build bench

package operator_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/api/v1alpha2"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
)

func medianMilliseconds(samples []time.Duration) float64 {
	slices.Sort(samples)
	return samples[len(samples)/2].Seconds() * 1000
}

func BenchmarkOne(b *testing.B) {
	bothServers(b, func(b *testing.B, newRig func() *rig) {
		r := newRig()
		r.start()
		samples := make([]time.Duration, 21)
		for i := range samples {
			samples[i] = r.converge(fmt.Sprintf("one%d-", i), 1)
		}
		b.ReportMetric(medianMilliseconds(samples), "median-ms")
		b.ReportMetric(float64(len(r.Proxy.Requests()))/float64(len(samples)), "requests")
	})
}

func BenchmarkFleet(b *testing.B) {
	bothServers(b, func(b *testing.B, newRig func() *rig) {
		var seconds, cpu []float64
		for _, count := range []int{200, 2000} {
			r := newRig()
			process := r.start()
			took := r.converge("fleet", count)
			requests, resident := len(r.Proxy.Requests()), residentMiB(b, process)
			process.Stop()
			seconds, cpu = append(seconds, took.Seconds()/float64(count)), append(cpu, process.CPUTime().Seconds()/float64(count))
			b.ReportMetric(took.Seconds(), fmt.Sprintf("s-for-%d", count))
			b.ReportMetric(float64(requests)/float64(count), fmt.Sprintf("requests-each-of-%d", count))
			b.ReportMetric(float64(r.throttled.Load()), fmt.Sprintf("429s-for-%d", count))
			b.ReportMetric(resident, fmt.Sprintf("MiB-for-%d", count))
		}
		b.ReportMetric(seconds[1]/seconds[0], "time-each-ratio")
		b.ReportMetric(cpu[1]/cpu[0], "cpu-each-ratio")
	})
}

func BenchmarkIdle(b *testing.B) {
	// Every resync reads the workspace once.
	resync := regexp.MustCompile(`^GET /api/v2/workspaces/[^/]+$`)
	bothServers(b, func(b *testing.B, newRig func() *rig) {
		r := newRig()
		r.start("--workspace-sync-period=1s")
		r.converge("idle", 9)
		r.Proxy.Reset()
		var requests, resyncs int
		require.EventuallyWithT(b, func(c *assert.CollectT) {
			all := r.Proxy.Requests()
			requests = len(all)
			resyncs = len(slices.DeleteFunc(all, func(request string) bool { return !resync.MatchString(request) }))
			assert.GreaterOrEqual(c, resyncs, 400)
		}, 10*time.Minute, time.Second)
		b.ReportMetric(float64(requests)/float64(resyncs), "requests/resync")
	})
}

func BenchmarkSecret(b *testing.B) {
	bothServers(b, func(b *testing.B, newRig func() *rig) {
		r := newRig()
		process := r.start()
		id := ot.Object[*v1alpha2.Workspace](r.Env, fmt.Sprintf("first-%d-0", process.Pid)).Get().Status.WorkspaceID
		samples := make([]time.Duration, 21)
		for i := range samples {
			value, start := strconv.Itoa(i+1), time.Now()
			r.SetSecret("db", "password", value)
			require.Eventually(b, func() bool {
				list, err := r.TFE.Variables.List(b.Context(), id, nil)
				return err == nil && slices.ContainsFunc(list.Items, func(v *tfe.Variable) bool { return v.Key == "password" && v.Value == value })
			}, 10*time.Minute, 5*time.Millisecond)
			samples[i] = time.Since(start)
		}
		b.ReportMetric(medianMilliseconds(samples), "median-ms")
		b.ReportMetric(slices.Max(samples).Seconds()*1000, "worst-ms")
	})
}

func BenchmarkMemory(b *testing.B) {
	bothServers(b, func(b *testing.B, newRig func() *rig) {
		// The Secrets are there when the second operator starts, and arrive while the third runs.
		var resident [3]float64
		for i := range resident {
			r := newRig()
			fill := func() {
				for n := range 5000 {
					r.SetSecret("unrelated-"+strconv.Itoa(n), "data", strings.Repeat("x", 10<<10))
				}
			}
			if i == 1 {
				fill()
			}
			process := r.start()
			if i == 2 {
				fill()
			}
			r.converge("memory", 50)
			resident[i] = residentMiB(b, process)
			process.Stop()
		}
		b.ReportMetric(resident[0], "MiB-without")
		b.ReportMetric(resident[1]/resident[0], "ratio-present")
		b.ReportMetric(resident[2]/resident[0], "ratio-arriving")
	})
}
