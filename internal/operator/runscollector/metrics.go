package runscollector

import (
	"sync"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/loam-iac/loam/api/v1alpha2"
)

var (
	runsByStatus = prometheus.NewDesc("hcp_tf_runs", "Unfinished runs of an agent pool, by status.",
		[]string{"run_status", "agent_pool_id", "agent_pool_name"}, nil)
	runsInAll = prometheus.NewDesc("hcp_tf_runs_total", "Unfinished runs of an agent pool.",
		[]string{"agent_pool_id", "agent_pool_name"}, nil)

	exported = &gauges{byObject: map[client.ObjectKey]sample{}}
)

func init() { metrics.Registry.MustRegister(exported) }

// alwaysExported are the statuses that have a series even at zero.
var alwaysExported = []tfe.RunStatus{
	tfe.RunPending, tfe.RunFetching, tfe.RunFetchingCompleted, tfe.RunPrePlanRunning, tfe.RunPrePlanCompleted, tfe.RunQueuing,
	tfe.RunPlanQueued, tfe.RunPlanning, tfe.RunPlanned, tfe.RunPlannedAndSaved, tfe.RunCostEstimating, tfe.RunCostEstimated,
	tfe.RunPolicyChecking, tfe.RunPolicyChecked, tfe.RunPolicyOverride, tfe.RunPolicySoftFailed,
	tfe.RunPostPlanRunning, tfe.RunPostPlanCompleted, tfe.RunPostPlanAwaitingDecision, tfe.RunConfirmed,
	tfe.RunPreApplyRunning, tfe.RunPreApplyCompleted, tfe.RunQueuingApply, tfe.RunApplyQueued, tfe.RunApplying,
	tfe.RunPostApplyRunning, tfe.RunPostApplyCompleted,
	tfe.RunApplied, tfe.RunPlannedAndFinished, tfe.RunCanceled, tfe.RunDiscarded, tfe.RunErrored,
}

// gauges holds each object's last count. Series are made from these at every scrape, so none outlives
// its object or its pool's name.
type gauges struct {
	mu       sync.Mutex
	byObject map[client.ObjectKey]sample
	taken    int
}

type sample struct {
	pool     v1alpha2.ObservedAgentPool
	byStatus map[tfe.RunStatus]int
	total    int
	// number orders the samples of objects that name the same pool.
	number int
}

func (g *gauges) set(key client.ObjectKey, pool v1alpha2.ObservedAgentPool, runs []*tfe.Run) {
	s := sample{pool: pool, byStatus: map[tfe.RunStatus]int{}, total: len(runs)}
	for _, status := range alwaysExported {
		s.byStatus[status] = 0
	}
	for _, run := range runs {
		s.byStatus[run.Status]++
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.taken++
	s.number = g.taken
	g.byObject[key] = s
}

func (g *gauges) drop(key client.ObjectKey) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.byObject, key)
}

func (g *gauges) Describe(out chan<- *prometheus.Desc) {
	out <- runsByStatus
	out <- runsInAll
}

func (g *gauges) Collect(out chan<- prometheus.Metric) {
	for _, s := range g.newestByPool() {
		for status, count := range s.byStatus {
			out <- prometheus.MustNewConstMetric(runsByStatus, prometheus.GaugeValue, float64(count), string(status), s.pool.ID, s.pool.Name)
		}
		out <- prometheus.MustNewConstMetric(runsInAll, prometheus.GaugeValue, float64(s.total), s.pool.ID, s.pool.Name)
	}
}

func (g *gauges) newestByPool() map[string]sample {
	g.mu.Lock()
	defer g.mu.Unlock()
	newest := map[string]sample{}
	for _, s := range g.byObject {
		if s.number > newest[s.pool.ID].number {
			newest[s.pool.ID] = s
		}
	}
	return newest
}
