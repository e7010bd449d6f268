package agent

import (
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/loam-iac/loam/internal/agent/agenttest"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

func startReceiver(t *testing.T, withTLS bool) (TelemetryConfig, *consumertest.TracesSink, *consumertest.MetricsSink) {
	receiver := agenttest.StartReceiver(t, withTLS)
	return TelemetryConfig{Address: receiver.Address, CertFile: receiver.CertFile}, receiver.Traces, receiver.Metrics
}

func TestRunIsOneTraceAcrossAgents(t *testing.T) {
	r := newRig(t)
	telemetry, traces, metrics := startReceiver(t, false)
	r.config.Telemetry, r.config.Single = telemetry, true
	w := r.workspace("traced", quickConfig)
	run := w.Run()
	require.NoError(t, r.start().wait())
	require.NoError(t, r.start().wait())
	w.Await(run, tfe.RunApplied)

	var names []string
	ids := map[pcommon.TraceID]bool{}
	for _, batch := range traces.AllTraces() {
		for _, span := range batch.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
			names, ids[span.TraceID()] = append(names, span.Name()), true
			if span.ParentSpanID().IsEmpty() {
				require.Subset(t, span.Attributes().AsRaw(), map[string]any{
					"loam.run.id": run, "loam.workspace": "traced", "loam.outcome": "succeeded",
				})
			}
		}
	}
	require.Equal(t, []string{"tofu init", "tofu plan", "tofu show", "plan", "tofu apply", "apply"}, names)
	require.Len(t, ids, 1)

	last := map[string]pmetric.Metric{}
	for _, batch := range metrics.AllMetrics() {
		for _, metric := range batch.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().All() {
			last[metric.Name()] = metric
		}
	}
	require.Len(t, last, 4)
	jobs := last["loam.agent.jobs"].Sum().DataPoints().At(0)
	require.EqualValues(t, 1, jobs.IntValue())
	require.Equal(t, map[string]any{"loam.phase": "apply", "loam.outcome": "succeeded"}, jobs.Attributes().AsRaw())
	require.Zero(t, last["loam.agent.busy"].Gauge().DataPoints().At(0).IntValue())
	require.Positive(t, last["loam.agent.job.duration"].Histogram().DataPoints().At(0).Sum())
	require.Equal(t, 1, last["loam.agent.step.duration"].Histogram().DataPoints().Len())
}

func TestTelemetryOverTLS(t *testing.T) {
	r := newRig(t)
	telemetry, _, metrics := startReceiver(t, true)
	r.config.Telemetry = telemetry
	a := r.start()
	r.awaitCalls(agentproto.RouteRegister, 1)
	a.stop()
	require.NoError(t, a.wait())
	require.Equal(t, 1, metrics.DataPointCount())
}
