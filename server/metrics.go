package server

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type metrics struct {
	registry    *prometheus.Registry
	connections prometheus.Gauge
	running     prometheus.Gauge
	seconds     prometheus.Histogram
	rowsSent    prometheus.Counter
	errors      *prometheus.CounterVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	return &metrics{
		registry:    registry,
		connections: add.NewGauge(prometheus.GaugeOpts{Name: "arrayd_connections", Help: "Authenticated connections."}),
		running:     add.NewGauge(prometheus.GaugeOpts{Name: "arrayd_statements_running", Help: "Statements being run."}),
		seconds: add.NewHistogram(prometheus.HistogramOpts{
			Name: "arrayd_statement_seconds", Help: "Time to run a statement and send its result.",
			Buckets: prometheus.ExponentialBuckets((100 * time.Microsecond).Seconds(), 4, 12),
		}),
		rowsSent: add.NewCounter(prometheus.CounterOpts{Name: "arrayd_rows_sent_total", Help: "Rows sent, in results and by COPY."}),
		errors: add.NewCounterVec(prometheus.CounterOpts{
			Name: "arrayd_errors_total", Help: "Errors sent to clients, refused connections included.",
		}, []string{"sqlstate"}),
	}
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
