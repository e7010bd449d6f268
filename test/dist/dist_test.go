//go:build dist

// Package dist_test uses what "make dist" has built, and what "go install" gives, as someone without the checkout would.
package dist_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/test/testtools"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func run(t *testing.T, dir string, env []string, argv ...string) string {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%q: %s", argv, out)
	return strings.TrimSpace(string(out))
}

// unpack returns a directory with the content of the one file of the release that fits a pattern.
func unpack(t *testing.T, pattern string) string {
	found, dir := must(filepath.Glob(filepath.Join(testtools.Root(), "dist", pattern))), t.TempDir()
	require.Len(t, found, 1, `run "make dist" first`)
	run(t, dir, nil, "tar", "-xf", found[0])
	return dir
}

func commit(t *testing.T) string { return run(t, testtools.Root(), nil, "git", "rev-parse", "HEAD") }

// requireDemo has a binary apply its own example, in an empty directory.
func requireDemo(t *testing.T, loam string) {
	dir := t.TempDir()
	output := must(os.Create(filepath.Join(dir, "output")))
	defer output.Close()
	dev := exec.Command(loam, "dev", "--dir", "dev", "--demo")
	dev.Dir, dev.Stdout, dev.Stderr = dir, output, output
	dev.Env = []string{
		"HOME=" + dir, "PATH=" + testtools.BinDir() + ":/usr/bin:/bin", "LOAM_TOOL_DOWNLOADS=off",
		"LOAM_PROVIDER_MIRROR=" + testtools.ProviderMirror(t),
	}
	require.NoError(t, dev.Start())
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		require.Contains(c, string(must(os.ReadFile(output.Name()))), "Secret hello-module-outputs:")
	}, runnertest.Patience, runnertest.Tick)
	require.NoError(t, dev.Process.Signal(syscall.SIGTERM))
	require.NoError(t, dev.Wait())
}

// requireVersion wants the tag of the commit that is checked out, or else that commit.
func requireVersion(t *testing.T, loam string) string {
	version := strings.TrimPrefix(run(t, "/", nil, loam, "version"), "loam ")
	tags := strings.Fields(run(t, testtools.Root(), nil, "git", "tag", "--points-at", "HEAD"))
	require.True(t, slices.Contains(tags, version) || strings.HasSuffix(version, commit(t)[:12]), version)
	return version
}

func TestArchiveAndChart(t *testing.T) {
	run(t, filepath.Join(testtools.Root(), "dist"), nil, "shasum", "-a", "256", "--check", "SHA256SUMS")
	loam := filepath.Join(unpack(t, "*_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz"), "loam")
	require.Contains(t, run(t, unpack(t, "*.tgz"), nil, testtools.Program(t, "helm"), "template", "loam"),
		`image: "loam:`+requireVersion(t, loam)+`"`)
	require.Contains(t, run(t, "/", nil, filepath.Join(filepath.Dir(loam), "kubectl-loam"), "--help"), "kubectl loam approve")
	requireDemo(t, loam)
}

func TestGoInstall(t *testing.T) {
	const module = "github.com/loam-iac/loam"
	dir := t.TempDir()
	cache := filepath.Join(run(t, dir, nil, "go", "env", "GOMODCACHE"), "cache", "download")
	run(t, dir, []string{
		"GOBIN=" + dir, "GONOPROXY=" + module, "GONOSUMDB=*", "GOPROXY=file://" + cache, "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=url.file://" + testtools.Root() + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GIT_CONFIG_KEY_1=protocol.file.allow", "GIT_CONFIG_VALUE_1=always",
	}, "go", "install", module+"/cmd/loam@"+commit(t))
	requireVersion(t, filepath.Join(dir, "loam"))
	requireDemo(t, filepath.Join(dir, "loam"))
}

// The image's files run in a chroot, in namespaces of their own that have no network.
func TestImageAppliesAModuleFromGit(t *testing.T) {
	index := must(layout.ImageIndexFromPath(unpack(t, "*.oci.tar")))
	image, root := must(index.Image(must(index.IndexManifest()).Manifests[0].Digest)), t.TempDir()
	require.NoError(t, validate.Image(image))
	extract := exec.Command("tar", "-xC", root, "--no-same-owner")
	extract.Stdin = mutate.Extract(image)
	require.NoError(t, extract.Run())
	require.NoError(t, os.WriteFile(filepath.Join(root, "try.sh"), []byte(`set -e
cd && git init -q source && echo 'output "word" { value = "from git" }' >source/main.tf
git -C source add . && git -C source -c user.name=Test -c user.email=test@example.com commit -qm Begin
printf 'source: git::file:///home/loam/source\nchecks: {lint: {enforcement: advisory}, security: {enforcement: mandatory}}' >loam.yaml
ssh -V && loam module apply --auto-approve --json`), 0o644))
	out := run(t, root, nil, "unshare", "--map-root-user", "--mount", "--net", "sh", "-c",
		`mount --rbind /dev dev && mount --rbind /proc proc && exec chroot . env -i "$@" sh /try.sh`, "sh",
		must(image.ConfigFile()).Config.Env[0], must(image.ConfigFile()).Config.Env[1])
	require.Contains(t, out, `"from git"`)
	require.NotContains(t, out, `"errored"`)
}
