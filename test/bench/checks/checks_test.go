//go:build bench

// Package checks_test measures the built "loam module check" on a module for AWS.
package checks_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/checks/checktest"
	"github.com/loam-iac/loam/test/testtools"
)

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

// BenchmarkTogether compares all checks in one command with the slowest of them alone. Cold is a machine
// that has not seen the provider's schema yet.
func BenchmarkTogether(b *testing.B) {
	loam := testtools.BuildLoam(b)

	// The processor time includes that of child processes, and depends little on what else the machine does.
	wall, cpu := map[string][]float64{}, map[string][]float64{}
	measure := func(name, home string, checks ...string) {
		cmd := exec.Command(loam, "module", "check", checktest.CopyAWSWeb(b, checks...))
		cmd.Env = []string{
			"PATH=" + testtools.BinDir() + ":" + os.Getenv("PATH"), "HOME=" + home, "LOAM_PROVIDER_MIRROR=" + testtools.ProviderMirror(b),
			"LOAM_TOOL_DOWNLOADS=off",
		}
		start := time.Now()
		out, _ := cmd.CombinedOutput() // Some checks block.
		wall[name] = append(wall[name], time.Since(start).Seconds())
		cpu[name] = append(cpu[name], (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
		require.Contains(b, string(out), "Checks: ")
		require.NotContains(b, string(out), "ERRORED")
	}
	var names []string
	for range 3 {
		home := b.TempDir()
		measure("all-cold", home, checktest.AllChecks...)
		measure("all", home, checktest.AllChecks...)
		for _, line := range checktest.AllChecks {
			name, _, _ := strings.Cut(line, ":")
			measure(name, home, line)
			if names = append(names, name); name == "tags" {
				measure("tags-cold", b.TempDir(), line)
			}
		}
	}
	for measured, samples := range map[string]map[string][]float64{"wall": wall, "cpu": cpu} {
		slowest := 0.0
		for _, name := range names {
			slowest = max(slowest, median(samples[name]))
		}
		for name, seconds := range samples {
			b.ReportMetric(median(seconds), measured+"-s-"+name)
		}
		b.ReportMetric(median(samples["all"])/slowest, measured+"-ratio")
		b.ReportMetric(median(samples["all-cold"])/max(slowest, median(samples["tags-cold"])), measured+"-ratio-cold")
	}
}
