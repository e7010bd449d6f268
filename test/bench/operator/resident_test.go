//go:build bench

package operator_test

import (
	"net/http"
	"os"
	"strings"
	"testing"
)

// BenchmarkResident measures the memory of loam's operator with 200 Workspaces, and beside it that of LOAM_BENCH_OPERATOR.
// The server announces a rate limit that holds neither of them up.
func BenchmarkResident(b *testing.B) {
	measure := func(name string, command []string) float64 {
		r := unthrottledRig(b, command)
		r.Proxy.HideLoam()
		r.Proxy.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			w.Header().Set("X-RateLimit-Limit", "10000")
			next.ServeHTTP(w, req)
		})
		process := r.start()
		defer process.Stop()
		r.converge("resident", 200)
		resident := residentMiB(b, process)
		b.ReportMetric(resident, name+"-MiB")
		return resident
	}
	b.ReportMetric(0, "ns/op")
	own := measure("loam", loamOperator(b))
	if other := strings.Fields(os.Getenv("LOAM_BENCH_OPERATOR")); len(other) > 0 {
		b.ReportMetric(own/measure("other", other), "ratio")
	}
}
