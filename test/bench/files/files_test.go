//go:build bench

// Package files_test measures what the built loam spends on files at and past their limits.
package files_test

import (
	"archive/tar"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/test/testtools"
)

// memoryCap is what no file may make a process exceed.
const memoryCap = 1 << 30

func BenchmarkRefusals(b *testing.B) {
	loam := testtools.BuildLoam(b)
	const (
		validate = "stack validate"
		outputs  = "module outputs"
		check    = "module check"
		migrate  = "migrate --from-file v1.yaml"
		install  = "tools install tflint@1.0.0 --from tool.tgz"
	)
	stack := func(c content) files { return files{"main.tfcomponent.hcl": c} }
	policy := func(path, name string, c content) files {
		return files{"loam.yaml": text("checks: {policies: [{timeout: 1s, path: " + path + "}]}"), "main.tf": text("locals {}"), name: c}
	}
	for _, c := range []struct {
		name, command string
		files         files
		says          string
	}{
		{"stack-size", validate, stack(repeat("", "# comment\n", 5<<20, "")), "larger than"},
		{"stack-signs", validate, stack(repeat("locals { a = [", "1,", 2e6, "")), "too complex"},
		{"stack-nesting", validate, stack(repeat("locals { a = ", "[", 999_000, "")), "too complex"},
		{"stack-operators", validate, stack(repeat("locals { a = ", "1+", 200_000, "")), "too complex"},
		{
			"stack-values", validate, stack(text(`output "a" { value = [for a in range(1000) : [for b in range(1000) : range(1000)]] }`)),
			"at the limit of",
		},
		{"stack-yaml", validate, stack(text(fmt.Sprintf("locals { a = yamldecode(%q) }", aliases("")))), "at the limit of"},
		{"stack-errors", validate, stack(repeat("locals { a = [", "local.a@,", 50_000, "] }")), "not declared"},
		{
			"stack-instances", validate, stack(repeat("component \"a\" {\nsource = \"a/b/c\"\nfor_each = {", "a@=1,", 10_001, "}\n}")),
			"10000 instances",
		},
		{"stack-levels", validate, stack(text(`stack "a" { source = "./" }`)), "10 levels"},
		{"stack-nested", validate, files{
			"main.tfcomponent.hcl": repeat("", "stack \"a@\" { source = \"./inner\" }\n", 2000, ""), "inner/main.tfcomponent.hcl": text(""),
		}, "200 nested"},
		{
			"stack-deployments", validate,
			files{"main.tfcomponent.hcl": text(""), "more.tfdeploy.hcl": repeat("", "deployment \"a@\" {}\n", 10_000, "")}, "at most 1000",
		},
		{"stack-files", "stack plan", filled(stack(text("")), 20, sparse(4<<20)), "64 MiB"},
		{"settings-size", outputs, files{"loam.yaml": repeat("", "# comment\n", 2<<20, "")}, "MiB"},
		{"settings-nesting", outputs, files{"loam.yaml": repeat("variables: ", "[", 1e6, "")}, "loam.yaml"},
		{"settings-aliases", outputs, files{"loam.yaml": text("variables:\n" + aliases("  "))}, "loam.yaml"},
		{"policy-size", check, policy("p", "p/main.rego", sparse(1<<30)), "32 MiB"},
		{"policy-archive", check, policy("p.tgz", "p.tgz", tarOf(tar.Header{Name: "a", Size: 1 << 30}, 1)), "too large"},
		{"policy-time", check, policy("p", "p/main.rego", text(
			"package terraform\ndeny contains a if { n := numbers.range(1, 2000); some a in n; some b in n; some c in n; a + b + c < 0 }")),
			"time limit"},
		{"tool-size", install, files{"tool.tgz": sparse(3 << 30)}, "larger than 2048 MiB"},
		{"tool-expanded", install, files{"tool.tgz": tarOf(tar.Header{Name: "a", Size: 3 << 30}, 1)}, "too large"},
		{"tool-entries", install, files{"tool.tgz": tarOf(tar.Header{Name: "a"}, 30_000)}, "20000 entries"},
		{"tool-path", install, files{"tool.tgz": tarOf(tar.Header{Name: strings.Repeat("a/", 400_000) + "a"}, 1)}, "4096 bytes"},
		{"tool-versions", "tools install tofu", files{"get.opentofu.org/tofu/api.json": sparse(1 << 30)}, "32 MiB"},
		{"manifests-size", migrate, files{"v1.yaml": repeat("", "# comment\n", 17<<20, "")}, "MiB"},
		{"manifests-values", migrate, files{"v1.yaml": repeat("[", "1,", 8e6, "]")}, "lines and values"},
		{"manifests-densest", migrate, files{"v1.yaml": repeat("[", "a: b,", 490_000, "]")}, "not a Kubernetes object"},
		{"manifests-nesting", migrate, files{"v1.yaml": repeat("", "[", 900_000, "")}, "max depth"},
		{
			"manifests-aliases", migrate, files{"v1.yaml": repeat("a: &a "+strings.Repeat("x", 1<<20)+"\nb: [", "*a,", 10_000, "]")},
			"written out",
		},
	} {
		b.Run(c.name, func(b *testing.B) {
			cmd := exec.Command(loam, strings.Fields(c.command)...)
			cmd.Dir = b.TempDir()
			cmd.Env = []string{"LOAM_TOOL_DOWNLOADS=off", "LOAM_TOOL_MIRROR=" + cmd.Dir, "HOME=" + b.TempDir(), "PATH=" + testtools.BinDir()}
			c.files["main.tfdeploy.hcl"] = text(`deployment "a" {}`)
			c.files.write(b, cmd.Dir)
			b.ResetTimer()
			out, err := cmd.CombinedOutput()
			b.StopTimer()
			status := 1
			if c.command == check {
				status = 3
			}
			require.Equal(b, status, cmd.ProcessState.ExitCode(), "%v: %.2000s", err, out)
			require.Contains(b, string(out), c.says)
			peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10 // Linux counts KiB, and no less than this process had.
			b.ReportMetric(float64(peak>>20), "peak-MiB")
			require.Less(b, peak, int64(memoryCap))
		})
	}
}
