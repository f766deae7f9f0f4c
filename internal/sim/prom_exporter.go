package sim

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/cutover/cutover/internal/sim/promql"
)

// Prometheus is how the account's Prometheus server is set up.
type Prometheus struct {
	Scrape     time.Duration `default:"15s" help:"The time between two scrapes of an instance, in whole seconds."`
	Discovery  time.Duration `help:"From an instance's launch until it is first scraped."`
	Token      string        `help:"The bearer token that a query needs."`
	Basic      string        `help:"The USER:PASSWORD that a query needs."`
	Tenant     string        `help:"The X-Scope-OrgID that a query needs."`
	RetryAfter time.Duration `help:"What a 429 asks for."`
}

type prometheus struct {
	Prometheus
	// exporters goes by instance id, and scraped holds those that have been discovered and are not gone.
	exporters map[string]*exporter
	scraped   []*exporter
	stored    []*promql.Series
}

// exporter is what one instance's application counts.
type exporter struct {
	instance         *Instance
	number           int
	launched         time.Time
	answered, failed float64
	seconds          float64
	// series goes by the metric's name and code.
	series map[[2]string]*promql.Series
}

// Metric is one line of an instance's /metrics. Code is its label, if it has one.
type Metric struct {
	Name, Code string
	Value      float64
}

// StartPrometheus has the instances count their requests from now on, or changes a server that is running.
func (w *World) StartPrometheus(settings Prometheus) {
	if w.prometheus == nil {
		w.prometheus = &prometheus{exporters: map[string]*exporter{}}
	}
	w.prometheus.Prometheus = settings
}

// HasPrometheus reports whether it has been started.
func (w *World) HasPrometheus() bool { return w.prometheus != nil }

func (w *World) exporterOf(instance *Instance) *exporter {
	all := w.prometheus.exporters
	e := all[instance.ID]
	if e == nil {
		e = &exporter{instance: instance, number: len(all), launched: w.now, series: map[[2]string]*promql.Series{}}
		all[instance.ID] = e
	}
	if e.instance != instance { // it has come back from the warm pool, and its application has started afresh
		e.instance, e.answered, e.failed, e.seconds = instance, 0, 0, 0
	}
	return e
}

// address is on loopback, so that a check that is tried in the sandbox goes nowhere else.
// Instances have addresses of their own only where Prometheus must tell them apart.
func (w *World) address(instance *Instance) string {
	if w.prometheus == nil {
		return "127.0.0.1"
	}
	const hosts = 250
	n := w.exporterOf(instance).number
	return netip.AddrFrom4([4]byte{127, 1, byte(n / hosts), byte(n%hosts + 1)}).String()
}

// countAnswer records a request that the application has answered.
func (w *World) countAnswer(instance *Instance, failed bool, seconds float64) {
	if w.prometheus == nil {
		return
	}
	e := w.exporterOf(instance)
	e.answered++
	e.seconds += seconds
	if failed {
		e.failed++
	}
}

// Exporters returns the instances that service discovery finds.
func (w *World) Exporters() []*Instance { return w.running() }

// TargetLabels are those that the instance's series get when they are scraped.
func (w *World) TargetLabels(instance *Instance) promql.Labels {
	return promql.Labels{
		"instance":    w.address(instance) + ":9100",
		"instance_id": instance.ID,
		"group":       instance.Group.Name,
	}
}

// Exported is what a scrape of the instance finds. As with a real client library,
// there is no series for a code until a request has had it.
func (w *World) Exported(instance *Instance) (metrics []Metric, up bool) {
	if !w.works(instance) {
		return nil, false
	}
	e := w.exporterOf(instance)
	metrics = []Metric{
		{"http_requests_total", "200", e.answered - e.failed},
		{"http_requests_total", "500", e.failed},
	}
	metrics = slices.DeleteFunc(metrics, func(m Metric) bool { return m.Value == 0 })
	if e.answered > 0 {
		metrics = append(metrics,
			Metric{Name: "http_request_duration_seconds_sum", Value: e.seconds},
			Metric{Name: "http_request_duration_seconds_count", Value: e.answered})
	}
	return metrics, true
}

// scrapeDue runs each second. Like the real server, it spreads the instances over the interval.
func (w *World) scrapeDue() {
	p := w.prometheus
	if p == nil {
		return
	}
	var found []*exporter
	for _, instance := range w.Exporters() {
		if e := w.exporterOf(instance); w.now.Sub(e.launched) >= p.Discovery {
			found = append(found, e)
		}
	}
	for _, e := range p.scraped {
		if !slices.Contains(found, e) {
			w.storeScrape(e, nil)
		}
	}
	p.scraped = found
	const spread = 7
	for _, e := range found {
		if (w.now.Unix()+int64(spread*e.number))%int64(p.Scrape/time.Second) != 0 {
			continue
		}
		if metrics, up := w.Exported(e.instance); up {
			w.storeScrape(e, append(metrics, Metric{Name: "up", Value: 1}))
		} else {
			w.storeScrape(e, []Metric{{Name: "up"}})
		}
	}
}

// storeScrape also ends the instance's series that the scrape lacks.
func (w *World) storeScrape(e *exporter, metrics []Metric) {
	at, missing := w.now.Truncate(time.Millisecond), maps.Clone(e.series)
	for _, m := range metrics {
		key := [2]string{m.Name, m.Code}
		delete(missing, key)
		series := cmp.Or(e.series[key], &promql.Series{})
		if series.Labels == nil {
			series.Labels = w.TargetLabels(e.instance)
			series.Labels[promql.Name] = m.Name
			if m.Code != "" {
				series.Labels["code"] = m.Code
			}
			e.series[key], w.prometheus.stored = series, append(w.prometheus.stored, series)
		}
		series.Samples = append(series.Samples, promql.Sample{At: at, Value: m.Value})
	}
	for _, series := range missing {
		series.End(at)
	}
}
