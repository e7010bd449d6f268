package server

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/felixge/httpsnoop"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// measure adds /metrics to the routes, and times them. The metrics name no organization or workspace.
func measure(mux *http.ServeMux, service *session.Service, dataDir string) http.Handler {
	durations := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "loam_server_request_duration_seconds", Help: "Time to answer a request, long polls included.",
		Buckets: []float64{.005, .025, .1, .5, 2.5, 10},
	}, []string{"route", "code"})
	registry := prometheus.NewRegistry()
	registry.MustRegister(durations, runsCollector{service}, storageCollector{service, dataDir}, collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// The metrics of storage matter most when the database does not answer.
	options := promhttp.HandlerOpts{MaxRequestsInFlight: 4, ErrorHandling: promhttp.ContinueOnError}
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, options))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m := httpsnoop.CaptureMetrics(mux, w, r)
		durations.WithLabelValues(r.Pattern, strconv.Itoa(m.Code)).Observe(m.Duration.Seconds())
	})
}

type runsCollector struct{ service *session.Service }

var (
	runsMetric     = prometheus.NewDesc("loam_server_runs", "Runs that have not ended.", []string{"status"}, nil)
	queueAgeMetric = prometheus.NewDesc("loam_server_queue_age_seconds", "How long the oldest queued job has waited for an agent.", nil, nil)
	runAgeMetric   = prometheus.NewDesc("loam_server_oldest_run_age_seconds", "How long the oldest job has run.", []string{"phase"}, nil)
)

func (runsCollector) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- runsMetric
	descriptions <- queueAgeMetric
	descriptions <- runAgeMetric
}

func (c runsCollector) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	counts, err := runs.Count(ctx, c.service)
	if err != nil {
		metrics <- prometheus.NewInvalidMetric(runsMetric, errors.New("the database does not answer"))
		return
	}
	for status, count := range counts {
		metrics <- prometheus.MustNewConstMetric(runsMetric, prometheus.GaugeValue, float64(count), string(status))
	}
	ages, err := runs.OldestJobs(ctx, c.service)
	if err != nil {
		metrics <- prometheus.NewInvalidMetric(queueAgeMetric, errors.New("the database does not answer"))
		return
	}
	metrics <- prometheus.MustNewConstMetric(queueAgeMetric, prometheus.GaugeValue, ages.Queue.Seconds())
	for _, phase := range model.Phases {
		metrics <- prometheus.MustNewConstMetric(runAgeMetric, prometheus.GaugeValue, ages.Running[phase].Seconds(), string(phase))
	}
}
