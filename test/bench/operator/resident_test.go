//go:build bench

package operator_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/test/testtools"
)

// BenchmarkResident measures the memory of loam's operator with 200 Workspaces, and beside it that of LOAM_BENCH_OPERATOR.
// The server announces a rate limit that holds neither of them up.
func BenchmarkResident(b *testing.B) {
	measure := func(name string, command []string) float64 {
		r := unthrottledRig(b, append([]string{installed(b, command[0])}, command[1:]...))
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

// installed copies a program in small writes, as unpacking an image does. Linux may cache a file that a linker has just written
// in pieces of 2 MiB, and then counts a whole piece as resident for one byte that is read.
func installed(b *testing.B, program string) string {
	content := testtools.Must(os.ReadFile(testtools.Must(exec.LookPath(program))(b)))(b)
	path := filepath.Join(b.TempDir(), filepath.Base(program))
	file := testtools.Must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o755))(b)
	for piece := range slices.Chunk(content, 32<<10) {
		testtools.Must(file.Write(piece))(b)
	}
	require.NoError(b, file.Close())
	return path
}
