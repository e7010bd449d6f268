//go:build bench

// Package apply_test measures the whole way of a change, in the built "loam dev".
package apply_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/test/testtools"
)

const module = `
resource "random_pet" "name" {}
output "name" { value = random_pet.name.id }
`

type rig struct {
	b   *testing.B
	env []string
	dir string
}

func (r rig) run(dir, stdin string, argv ...string) {
	cmd := exec.Command(testtools.Program(r.b, argv[0]), argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = dir, r.env, strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	require.NoError(r.b, err, "%s", out)
}

func (r rig) apply(kind, name, spec string) {
	r.run("", fmt.Sprintf("{apiVersion: app.terraform.io/v1alpha2, kind: %s, metadata: {name: %s}, spec: "+
		"{organization: default, token: {secretKeyRef: {name: tfc-operator, key: token}}, %s}}", kind, name, spec),
		"kubectl", "apply", "-f", "-")
}

func (r rig) moduleDir() string {
	dir := r.b.TempDir()
	require.NoError(r.b, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(module), 0o600))
	return dir
}

func (r rig) bare() time.Duration {
	dir, began := r.moduleDir(), time.Now()
	r.run(dir, "", "tofu", "init", "-plugin-dir="+testtools.ProviderMirror(r.b))
	r.run(dir, "", "tofu", "plan", "-out=plan")
	r.run(dir, "", "tofu", "show", "-json", "plan")
	r.run(dir, "", "tofu", "apply", "plan")
	return time.Since(began)
}

// throughLoam returns the time from the start of kubectl to the outputs, and how much of it kubectl took.
func (r rig) throughLoam(kube client.WithWatch, name string) (whole, kubectl time.Duration) {
	r.apply("Workspace", name, "applyMethod: auto, name: "+name)
	r.run("", "", "kubectl", "wait", "--for=condition=Ready", "workspace/"+name)
	fromCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	watch, err := kube.Watch(r.b.Context(), &corev1.ConfigMapList{}, fromCache, client.InNamespace("default"),
		client.MatchingFields{"metadata.name": name + "-module-outputs"})
	require.NoError(r.b, err)
	defer watch.Stop()
	source, began := r.moduleDir(), time.Now()
	r.apply("Module", name, fmt.Sprintf("workspace: {name: %s}, module: {source: %q}, outputs: [{name: name}]", name, source))
	kubectl = time.Since(began)
	require.NotEmpty(r.b, (<-watch.ResultChan()).Object.(*corev1.ConfigMap).Data["name"])
	whole = time.Since(began)
	r.run("", "", "kubectl", "wait", "--for=condition=Ready", "module/"+name)
	return whole, kubectl
}

// startDev returns a rig with the environment of a "loam dev" that is ready.
func startDev(b *testing.B) rig {
	dir := b.TempDir()
	r := rig{b, []string{
		"HOME=" + dir, "PATH=" + testtools.BinDir() + ":" + os.Getenv("PATH"), "LOAM_PROVIDER_MIRROR=" + testtools.ProviderMirror(b),
		"LOAM_TOOL_DOWNLOADS=off",
	}, dir}
	dev := exec.Command(testtools.BuildLoam(b), "dev", "--dir", dir)
	dev.Env = r.env
	require.NoError(b, dev.Start())
	b.Cleanup(func() { _, _ = dev.Process.Signal(syscall.SIGTERM), dev.Wait() })
	require.EventuallyWithT(b, func(c *assert.CollectT) {
		require.FileExists(c, filepath.Join(dir, "env"))
	}, runnertest.Patience, runnertest.Tick)
	r.env = append(r.env, "KUBECONFIG="+r.getenv("KUBECONFIG"))
	return r
}

// getenv reads the env file of "loam dev".
func (r rig) getenv(name string) string {
	return string(testtools.Must(exec.Command("sh", "-c", `. "$0" && printf %s "$`+name+`"`, filepath.Join(r.dir, "env")).Output())(r.b))
}

func reportMedians(b *testing.B, samples map[string][]float64) {
	b.ReportMetric(0, "ns/op")
	for name, all := range samples {
		b.ReportMetric(slices.Sorted(slices.Values(all))[len(all)/2], name)
	}
}

func BenchmarkModuleToOutputs(b *testing.B) {
	r := startDev(b)
	cluster, err := clientcmd.BuildConfigFromFlags("", r.getenv("KUBECONFIG"))
	require.NoError(b, err)
	ctrllog.SetLogger(logr.Discard())
	kube, err := client.NewWithWatch(cluster, client.Options{})
	require.NoError(b, err)

	samples := map[string][]float64{}
	for i := range 11 {
		bare := r.bare()
		whole, kubectl := r.throughLoam(kube, fmt.Sprint("measured-", i))
		added := whole - kubectl - bare
		for name, took := range map[string]time.Duration{"bare-ms": bare, "loam-ms": whole, "kubectl-ms": kubectl, "added-ms": added} {
			samples[name] = append(samples[name], float64(took.Milliseconds()))
		}
		samples["added/bare"] = append(samples["added/bare"], added.Seconds()/bare.Seconds())
	}
	reportMedians(b, samples)
}
