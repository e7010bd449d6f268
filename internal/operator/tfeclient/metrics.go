package tfeclient

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	registered = promauto.With(metrics.Registry)

	requests = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "loam_operator_api_requests_total",
		Help: "Requests to the TFE API, by method and status. The status is 0 when no answer came.",
	}, []string{"method", "code"})
	requestSeconds = registered.NewHistogram(prometheus.HistogramOpts{
		Name: "loam_operator_api_request_duration_seconds",
		Help: "Time until the TFE API began to answer.",
	})
	throttledSeconds = registered.NewCounter(prometheus.CounterOpts{
		Name: "loam_operator_api_throttled_seconds_total",
		Help: "Time that requests were held back to stay under the server's rate limit.",
	})
	openStreams = registered.NewGauge(prometheus.GaugeOpts{
		Name: "loam_operator_event_streams",
		Help: "Event streams that are connected.",
	})
)

func observe(req *http.Request, resp *http.Response, took time.Duration) {
	code := 0
	if resp != nil {
		code = resp.StatusCode
	}
	requests.WithLabelValues(req.Method, strconv.Itoa(code)).Inc()
	requestSeconds.Observe(took.Seconds())
}
