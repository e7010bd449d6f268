package reconcile

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	objectsByReason = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "loam_operator_objects",
		Help: "Objects, by the reason of their Ready condition.",
	}, []string{"kind", "reason"})
	objectsByRun = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "loam_operator_runs",
		Help: "Objects, by the status of their latest run.",
	}, []string{"kind", "status"})
)

// count moves an object to the series of these labels. An empty one counts it nowhere.
func (ms *memories) count(m *memory, reason, runStatus string) {
	move := func(gauge *prometheus.GaugeVec, label *string, to string) {
		if *label != "" {
			gauge.WithLabelValues(ms.kind, *label).Dec()
		}
		if *label = to; to != "" {
			gauge.WithLabelValues(ms.kind, to).Inc()
		}
	}
	move(objectsByReason, &m.reason, reason)
	move(objectsByRun, &m.runStatus, runStatus)
}
