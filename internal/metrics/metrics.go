// Package metrics shows a daemon to Prometheus.
package metrics

import (
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"mavgate/internal/gate"
	"mavgate/internal/tools"
	"mavgate/internal/version"
)

// Metrics counts a daemon's calls.
type Metrics struct {
	seconds  *prometheus.HistogramVec
	failures *prometheus.CounterVec
}

// New begins at zero.
func New() *Metrics {
	return &Metrics{
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "mavgate_tool_call_seconds", Help: "How long tool calls took.",
			Buckets: []float64{0.0001, 0.001, 0.01, 0.1, 1, 10, 60}}, []string{"tool"}),
		failures: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "mavgate_tool_failures_total", Help: "Calls that were refused or failed."},
			[]string{"tool", "rule"}),
	}
}

// Observe counts a call.
func (m *Metrics) Observe(call tools.Observed) {
	m.seconds.WithLabelValues(call.Tool).Observe(call.Took.Seconds())
	if call.Rule != "" {
		m.failures.WithLabelValues(call.Tool, call.Rule).Inc()
	}
}

// Handler serves the counts, and the vehicles of g as they are at each scrape. g may be nil.
func (m *Metrics) Handler(g *gate.Gate) http.Handler {
	handler := sync.OnceValue(func() http.Handler { // most daemons are never scraped
		r := prometheus.NewRegistry()
		r.MustRegister(m.seconds, m.failures, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
			prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "mavgate_build_info", Help: "Always 1.",
				ConstLabels: prometheus.Labels{"version": version.String()}}, func() float64 { return 1 }))
		if g != nil {
			r.MustRegister(vehicles(g), prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "mavgate_approvals_waiting", Help: "Requests that wait for the operator."},
				func() float64 { return float64(len(g.Approvals())) }))
		}
		return promhttp.HandlerFor(r, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler().ServeHTTP(w, r) })
}
