package offering

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
)

var instancesByPhase = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "loam_operator_rollout_instances",
	Help: "Instances that do not have their Offering's newest version, by how far they have come.",
}, []string{"offering", "phase"})

func countRollout(offering string, rollout *v1alpha1.RolloutStatus) {
	if rollout == nil {
		forgetRollout(offering)
		return
	}
	for phase, count := range counters(rollout) {
		instancesByPhase.WithLabelValues(offering, string(phase)).Set(float64(*count))
	}
}

func forgetRollout(offering string) {
	instancesByPhase.DeletePartialMatch(prometheus.Labels{"offering": offering})
}
