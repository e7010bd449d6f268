package agent

import (
	"context"
	"net"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
)

// startReceiver runs the OpenTelemetry Collector's own OTLP receiver.
func startReceiver(t *testing.T) (string, *consumertest.TracesSink, *consumertest.MetricsSink) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	factory := otlpreceiver.NewFactory()
	config := factory.CreateDefaultConfig().(*otlpreceiver.Config)
	config.Protocols.GRPC.GetOrInsertDefault().NetAddr.Endpoint = free.Addr().String()

	traces, metrics, settings := &consumertest.TracesSink{}, &consumertest.MetricsSink{}, receivertest.NewNopSettings(factory.Type())
	_, err = factory.CreateTraces(t.Context(), settings, config, traces)
	require.NoError(t, err)
	receiver, err := factory.CreateMetrics(t.Context(), settings, config, metrics)
	require.NoError(t, err)
	require.NoError(t, receiver.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(func() { require.NoError(t, receiver.Shutdown(context.Background())) })
	return free.Addr().String(), traces, metrics
}

func TestRunIsOneTraceAcrossAgents(t *testing.T) {
	r := newRig(t)
	address, traces, metrics := startReceiver(t)
	r.config.Telemetry.Address, r.config.Single = address, true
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
				require.Subset(t, span.Attributes().AsRaw(), map[string]any{"loam.run.id": run, "loam.workspace": "traced", "loam.outcome": "succeeded"})
			}
		}
	}
	require.Equal(t, []string{"tofu init", "tofu plan", "tofu show", "plan", "tofu init", "tofu apply", "apply"}, names)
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
	require.Equal(t, 2, last["loam.agent.step.duration"].Histogram().DataPoints().Len())
}
