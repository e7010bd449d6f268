//go:build bench

// Package module_test measures the built "loam module" against the bare engine.
package module_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/engine"
	"github.com/loam-iac/loam/test/testtools"
)

const pairs = 11

const providers = `
resource "random_pet" "name" { count = %[1]d }
resource "local_file" "file" {
  count    = %[1]d
  filename = "${path.module}/out/${count.index}"
  content  = random_pet.name[count.index].id
}`

func BenchmarkApply(b *testing.B) {
	loam, tofu, home := testtools.BuildLoam(b), testtools.Program(b, "tofu"), b.TempDir()
	config := filepath.Join(home, "cli.tfrc")
	require.NoError(b, os.WriteFile(config, engine.CLIConfig{Mirror: testtools.ProviderMirror(b)}.Bytes(), 0o600))
	env := []string{
		"PATH=" + testtools.BinDir(), "HOME=" + home, "TF_CLI_CONFIG_FILE=" + config,
		"LOAM_PROVIDER_MIRROR=" + testtools.ProviderMirror(b), "LOAM_TOOL_DOWNLOADS=off",
	}
	// seconds runs commands in a new directory that holds only the module.
	seconds := func(b *testing.B, mainTF string, commands ...[]string) float64 {
		dir := b.TempDir()
		require.NoError(b, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(mainTF), 0o644))
		start := time.Now()
		for _, argv := range commands {
			cmd := exec.Command(argv[0], argv[1:]...)
			cmd.Dir, cmd.Env = dir, env
			out, err := cmd.CombinedOutput()
			require.NoError(b, err, "%s", out)
		}
		return time.Since(start).Seconds()
	}
	for _, workload := range [][2]string{
		{"no-provider", `resource "terraform_data" "one" {}`}, {"2-resources", fmt.Sprintf(providers, 1)},
		{"20-resources", fmt.Sprintf(providers, 10)},
	} {
		b.Run(workload[0], func(b *testing.B) {
			var bare, wrapped, ratios []float64
			for i := range pairs {
				bare = append(bare, seconds(b, workload[1],
					[]string{tofu, "init"}, []string{tofu, "plan", "-out=plan"}, []string{tofu, "show", "-json", "plan"},
					[]string{tofu, "apply", "plan"}))
				wrapped = append(wrapped, seconds(b, workload[1], []string{loam, "module", "apply", "--auto-approve"}))
				ratios = append(ratios, wrapped[i]/bare[i])
			}
			for unit, samples := range map[string][]float64{"s-bare": bare, "s-loam": wrapped, "ratio": ratios} {
				b.ReportMetric(slices.Sorted(slices.Values(samples))[pairs/2], unit)
			}
		})
	}
}
