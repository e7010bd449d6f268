package agent

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/metric"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/version"
)

// TelemetryConfig says where metrics and traces go.
type TelemetryConfig struct {
	// Address is the host and port of an OTLP receiver that speaks gRPC. Empty exports nothing.
	Address string
	// CertFile holds the certificate that the receiver's is verified with. Empty means no TLS.
	CertFile string
}

// telemetry records jobs. It holds names, times and outcomes, and nothing that the engine printed.
type telemetry struct {
	traces  *sdktrace.TracerProvider
	metrics *sdkmetric.MeterProvider

	busy                      metric.Int64Gauge
	jobs                      metric.Int64Counter
	jobDuration, stepDuration metric.Float64Histogram
}

const instrumentationScope = "github.com/loam-iac/loam/internal/agent"

func startTelemetry(ctx context.Context, config TelemetryConfig, agentName string, log *slog.Logger) (*telemetry, error) {
	who := resource.NewSchemaless(
		attribute.String("service.name", "loam-agent"),
		attribute.String("service.version", version.String()),
		attribute.String("service.instance.id", agentName),
	)
	traceOptions := []sdktrace.TracerProviderOption{sdktrace.WithResource(who), sdktrace.WithIDGenerator(runIDs{})}
	metricOptions := []sdkmetric.Option{sdkmetric.WithResource(who)}
	if config.Address != "" {
		spans, points, err := config.exporters(ctx)
		if err != nil {
			return nil, err
		}
		traceOptions = append(traceOptions, sdktrace.WithBatcher(spans))
		metricOptions = append(metricOptions, sdkmetric.WithReader(sdkmetric.NewPeriodicReader(points)))
		otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("could not export telemetry", "error", err) }))
	}
	t := &telemetry{traces: sdktrace.NewTracerProvider(traceOptions...), metrics: sdkmetric.NewMeterProvider(metricOptions...)}

	meter := t.metrics.Meter(instrumentationScope)
	seconds := metric.WithExplicitBucketBoundaries(1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200)
	var errs [4]error
	t.busy, errs[0] = meter.Int64Gauge("loam.agent.busy", metric.WithDescription("1 while the agent has a job, else 0."))
	t.jobs, errs[1] = meter.Int64Counter("loam.agent.jobs", metric.WithDescription("Jobs that have ended."))
	t.jobDuration, errs[2] = meter.Float64Histogram("loam.agent.job.duration", metric.WithUnit("s"), seconds)
	t.stepDuration, errs[3] = meter.Float64Histogram("loam.agent.step.duration", metric.WithUnit("s"), seconds)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	t.busy.Record(ctx, 0)
	return t, nil
}

func (c TelemetryConfig) exporters(ctx context.Context) (spans sdktrace.SpanExporter, points sdkmetric.Exporter, err error) {
	if _, port, err := net.SplitHostPort(c.Address); err != nil || port == "" || port[0] == '/' {
		return nil, nil, fmt.Errorf("the OTLP address %q must be a host and a port, such as collector:4317", c.Address)
	}
	security := insecure.NewCredentials()
	if c.CertFile != "" {
		if security, err = credentials.NewClientTLSFromFile(c.CertFile, ""); err != nil {
			return nil, nil, fmt.Errorf("the OTLP certificate: %w", err)
		}
	}
	if spans, err = otlptracegrpc.New(ctx, otlptracegrpc.WithEndpoint(c.Address), otlptracegrpc.WithTLSCredentials(security)); err != nil {
		return nil, nil, err
	}
	points, err = otlpmetricgrpc.New(ctx, otlpmetricgrpc.WithEndpoint(c.Address), otlpmetricgrpc.WithTLSCredentials(security))
	return spans, points, err
}

func (t *telemetry) stop(ctx context.Context) error {
	return errors.Join(t.traces.Shutdown(ctx), t.metrics.Shutdown(ctx))
}

// jobStarted opens a job's span, and returns the function that closes it.
func (t *telemetry) jobStarted(ctx context.Context, job *agentproto.Job) func(report) {
	start, tracer := time.Now(), t.traces.Tracer(instrumentationScope)
	phase := attribute.String("loam.phase", string(job.Phase))
	ctx, span := tracer.Start(context.WithValue(context.WithoutCancel(ctx), runIDs{}, job.RunID), string(job.Phase), trace.WithAttributes(
		attribute.String("loam.run.id", job.RunID),
		attribute.String("loam.organization", job.Organization),
		attribute.String("loam.workspace", job.Workspace),
		attribute.String("loam.engine", job.Engine.Name),
	))
	t.busy.Record(ctx, 1)
	return func(r report) {
		for _, step := range r.Steps {
			_, child := tracer.Start(ctx, job.Engine.Name+" "+step.Name, trace.WithTimestamp(step.Start))
			if step.Failed {
				child.SetStatus(codes.Error, "")
			}
			child.End(trace.WithTimestamp(step.End))
			t.stepDuration.Record(ctx, step.End.Sub(step.Start).Seconds(), metric.WithAttributes(phase, attribute.String("loam.step", step.Name)))
		}
		outcome := attribute.String("loam.outcome", string(r.Outcome))
		span.SetAttributes(outcome)
		if r.Outcome != agentproto.Succeeded {
			span.SetStatus(codes.Error, string(r.Outcome))
		}
		span.End()
		t.jobs.Add(ctx, 1, metric.WithAttributes(phase, outcome))
		t.jobDuration.Record(ctx, time.Since(start).Seconds(), metric.WithAttributes(phase, outcome))
		t.busy.Record(ctx, 0)
	}
}

// runIDs derives a trace's id from the run's, so that a plan and an apply on different agents share one
// trace. The SDK passes it nothing but a context, in which it is its own key.
type runIDs struct{}

func (g runIDs) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	runID, _ := ctx.Value(g).(string)
	sum := sha256.Sum256([]byte(runID))
	id := trace.TraceID(sum[:16])
	return id, g.NewSpanID(ctx, id)
}

func (runIDs) NewSpanID(context.Context, trace.TraceID) (id trace.SpanID) {
	_, _ = rand.Read(id[:])
	return id
}
