//go:build bench

package operator_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/offered"
	"github.com/loam-iac/loam/internal/operator/offering/source"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/test/testtools"
)

const (
	offer       = "module: {source: %q}\nmanagedWorkspace: {applyMethod: auto, project: {name: Default Project}}"
	smallModule = `
variable "text" { type = string }
resource "terraform_data" "thing" { input = var.text }
output "text" { value = terraform_data.thing.output }
`
)

// offeringRig has an operator that serves the rig's group, and a server whose rate limit holds nothing up.
func offeringRig(b *testing.B, command []string) (*rig, *ot.Process) {
	r := unthrottledRig(b, command)
	r.Proxy.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		w.Header().Set("X-RateLimit-Limit", "10000")
		next.ServeHTTP(w, req)
	})
	return r, r.start("--offering-groups", r.Group())
}

// wideModule has variables of four sorts in turns, two of which have a validation.
func wideModule(variables int) string {
	sorts := []string{
		`type = string
  validation {
    condition     = contains(["a", "b"], var.v%[1]d)
    error_message = "v%[1]d is a or b."
  }`,
		`type = number
  validation {
    condition     = var.v%[1]d == null || var.v%[1]d > 0
    error_message = "v%[1]d is above zero."
  }`,
		`type = map(object({ name%[1]d = string, rules = optional(list(object({ port = number, tags = optional(map(string)) }))) }))`,
		`type = any # %[1]d`,
	}
	var text strings.Builder
	for n := range variables {
		fmt.Fprintf(&text, "variable \"v%[1]d\" {\n  description = \"What the %[1]dth part of the network is like.\"\n  default = null\n  "+
			sorts[n%len(sorts)]+"\n}\n", n)
	}
	return text.String()
}

func BenchmarkOfferingServed(b *testing.B) {
	r, _ := offeringRig(b, loamOperator(b))
	address := r.NewRepository().Release("v1", wideModule(250))
	timed := func(samples *[]time.Duration, work func()) {
		time.Sleep(2 * time.Second) // The API server goes on working at its OpenAPI documents after a new kind.
		start := time.Now()
		work()
		*samples = append(*samples, time.Since(start))
	}
	var fetches, serves, bare []time.Duration
	for n := range 7 {
		var o ot.Offering
		timed(&fetches, func() {
			testtools.Must(source.Fetch(b.Context(), v1alpha2.ModuleSource{Source: address}, source.Options{}))(b)
		})
		timed(&serves, func() {
			o = r.Offer(fmt.Sprint("wide-", n), fmt.Sprint("Wide", n), offer, address)
			o.Ready()
		})
		timed(&bare, serveCopy(r, o.API))
	}
	fetch, serve := medianMilliseconds(fetches), medianMilliseconds(serves)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(fetch, "fetch-ms")
	b.ReportMetric(serve, "served-ms")
	b.ReportMetric(medianMilliseconds(bare), "api-server-alone-ms")
	b.ReportMetric(serve/(2*fetch+1000), "of-budget")
}

// serveCopy returns a function that has the API server serve the same kind in another group, with no operator involved.
func serveCopy(r *rig, api v1alpha1.OfferingAPI) func() {
	ctx := r.T.Context()
	definitions := apiextensions.NewForConfigOrDie(r.Config).CustomResourceDefinitions()
	crd := testtools.Must(definitions.Get(ctx, api.Resource().GroupResource().String(), metav1.GetOptions{}))(r.T)
	api.Group = "copy." + api.Group
	crd.ObjectMeta, crd.Spec.Group = metav1.ObjectMeta{Name: api.Resource().GroupResource().String()}, api.Group
	objects := dynamic.NewForConfigOrDie(r.Config).Resource(api.Resource())
	return func() {
		testtools.Must(definitions.Create(ctx, crd, metav1.CreateOptions{}))(r.T)
		require.Eventually(r.T, func() bool {
			_, err := objects.List(ctx, metav1.ListOptions{})
			return err == nil
		}, ot.Patience, 20*time.Millisecond)
	}
}

func BenchmarkInstanceBesideModule(b *testing.B) {
	r, _ := offeringRig(b, loamOperator(b))
	r.StartAgent()
	o := r.Offer("small", "Small", offer, r.NewRepository().Release("v1", smallModule))
	exact := o.Ready().Status.Revisions[0].Module.Source
	timeOutputs := func(name string, create func()) time.Duration {
		start := time.Now()
		create()
		ot.Object[*corev1.ConfigMap](r.Env, name).Until(func(c *corev1.ConfigMap) bool { return c.Data["text"] == "a" })
		return time.Since(start)
	}
	var instances, modules []time.Duration
	for n := range 23 {
		name := fmt.Sprint("n", n)
		instances = append(instances, timeOutputs(name+"-small-outputs", func() { o.Order(r.Env, name, "text: a") }))
		modules = append(modules, timeOutputs(name+"-module-outputs", func() {
			ot.Create[*v1alpha2.Module](r.Env, name, `
module: {source: %q}
workspace: {name: %s}
managedWorkspace: {applyMethod: auto, project: {name: Default Project}}
variables: [{name: text, value: a}]
outputs: [{name: text}]`, exact, name)
		}))
	}
	// The API server delays the first objects of a new kind.
	instance, module := medianMilliseconds(instances[2:]), medianMilliseconds(modules[2:])
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(instance, "instance-ms")
	b.ReportMetric(module, "module-ms")
	b.ReportMetric(instance/module, "ratio")
}

// BenchmarkManyInstances has no agent, so it ends when every instance has queued its run.
func BenchmarkManyInstances(b *testing.B) {
	const offerings = 50
	command := loamOperator(b)
	command[0] = installed(b, command[0])
	var cpu []float64
	for _, count := range []int{0, 100, 1000} {
		r, process := offeringRig(b, command)
		address := r.NewRepository().Release("v1", smallModule+wideModule(24))
		all := make([]ot.Offering, offerings)
		for n := range all {
			all[n] = r.Offer(fmt.Sprint("o", n), fmt.Sprint("Kind", n), offer, address)
			all[n].Ready()
		}
		r.Proxy.Reset()
		var orders errgroup.Group
		orders.SetLimit(8)
		for n := range count {
			orders.Go(func() error { return all[n%offerings].TryOrder(r.Env, fmt.Sprint("n", n), "text: a") })
		}
		require.NoError(b, orders.Wait())
		peak := residentMiB(b, process)
		for _, o := range all {
			offering := o.Get()
			require.EventuallyWithT(b, func(c *assert.CollectT) {
				peak = max(peak, residentMiB(b, process))
				assert.Equal(c, count/offerings, running(r, offering))
			}, 20*time.Minute, time.Second)
		}
		requests := len(r.Proxy.Requests())
		process.Stop()
		cpu = append(cpu, process.CPUTime().Seconds())
		b.ReportMetric(peak, fmt.Sprintf("MiB-for-%d", count))
		if count > 0 {
			b.ReportMetric(float64(requests)/float64(count), fmt.Sprintf("requests-each-of-%d", count))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(((cpu[2]-cpu[0])/1000)/((cpu[1]-cpu[0])/100), "cpu-each-ratio")
}

func running(r *rig, offering *v1alpha1.Offering) (count int) {
	require.NoError(r.T, offered.Each(r.T.Context(), dynamic.NewForConfigOrDie(r.Config), offering, r.Namespace, func(i *offered.Instance) {
		if ot.ReadyCondition(i).Reason == runs.ReasonRunning {
			count++
		}
	}))
	return count
}
