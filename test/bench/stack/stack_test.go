//go:build bench

// Package stack_test measures the built "loam stack" on the wide example.
package stack_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/test/testtools"
)

type rig struct {
	b    *testing.B
	loam string
}

func newRig(b *testing.B) rig { return rig{b, testtools.BuildLoam(b)} }

// copyOf returns a new copy of a directory among the examples.
func (r rig) copyOf(example string) string {
	dir := r.b.TempDir()
	require.NoError(r.b, os.CopyFS(dir, os.DirFS(filepath.Join(testtools.Root(), "examples", "stacks", example))))
	return dir
}

// cost is in seconds. The processor time includes that of child processes.
type cost struct{ wall, cpu float64 }

func (r rig) run(dir, program string, args ...string) cost {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, []string{
		"PATH=" + testtools.BinDir() + ":" + os.Getenv("PATH"), "HOME=" + filepath.Dir(r.loam),
		"LOAM_PROVIDER_MIRROR=" + testtools.ProviderMirror(r.b),
		"LOAM_TOOL_DOWNLOADS=off",
	}
	start := time.Now()
	out, err := cmd.CombinedOutput()
	require.NoError(r.b, err, "%s", out)
	return cost{time.Since(start).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()}
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

func BenchmarkCriticalPath(b *testing.B) {
	r, tofu, path := newRig(b), testtools.Program(b, "tofu"), 0.0
	for range 3 {
		dir := r.copyOf("wide/step")
		path += r.run(dir, tofu, "init").wall
		path += r.run(dir, tofu, "plan", "-out=plan", "-var=name=a", "-var=after=[]", "-var=seconds=10").wall
		path += r.run(dir, tofu, "apply", "plan").wall
	}
	took := r.run(r.copyOf("wide"), r.loam, "stack", "apply", "--auto-approve").wall
	b.ReportMetric(path, "s-bare")
	b.ReportMetric(took, "s-loam")
	b.ReportMetric(took/path, "ratio")
}

func BenchmarkPlanPerComponent(b *testing.B) {
	r := newRig(b)
	wall, cpu := map[int][]float64{}, map[int][]float64{}
	for range 3 {
		for _, count := range []int{10, 100} {
			c := r.run(r.copyOf("wide"), r.loam, "stack", "plan", "--deployment=dev", fmt.Sprint("--var=width=", count-2))
			wall[count], cpu[count] = append(wall[count], c.wall/float64(count)), append(cpu[count], c.cpu/float64(count))
		}
	}
	b.ReportMetric(median(wall[10])*1000, "ms-each-of-10")
	b.ReportMetric(median(wall[100])*1000, "ms-each-of-100")
	b.ReportMetric(median(wall[100])/median(wall[10]), "ratio")
	b.ReportMetric(median(cpu[100])/median(cpu[10]), "cpu-ratio")
}

func BenchmarkValidate(b *testing.B) {
	r := newRig(b)
	for _, example := range []string{"wide", "eks"} {
		dir, samples := r.copyOf(example), make([]float64, 21)
		for i := range samples {
			samples[i] = r.run(dir, r.loam, "stack", "validate").wall
		}
		b.ReportMetric(median(samples)*1000, "median-ms-"+example)
	}
}
