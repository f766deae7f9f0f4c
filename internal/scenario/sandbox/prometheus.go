package sandbox

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/sim"
)

// Prometheus is the line that gives the account its own server. Like the rest of the sandbox it is quick,
// but on the real clock, so that a real server's rates are right too.
const Prometheus = "prometheus --scrape 2s"

// metricsFile has the sandbox's address.
const metricsFile = `# Metrics to try with --metric. For a real Prometheus that scrapes the sandbox, change the url.
metrics:
  errors:
    provider: prometheus
    url: http://%s
    interval: 5s
    query: |
      (sum(rate(http_requests_total{instance_id=~"{{instances}}", code=~"5.."}[1m])) or vector(0))
      / sum(rate(http_requests_total{instance_id=~"{{instances}}"}[1m]))
    max: 0.01
`

// scrapeConfig has the sandbox's address.
const scrapeConfig = `# Has a real Prometheus scrape each of the sandbox's instances.
global:
  scrape_interval: 2s
scrape_configs:
  - job_name: sandbox
    http_sd_configs:
      - url: http://%s/targets
        refresh_interval: 2s
`

func (a *Account) routeMetrics() {
	a.routes.HandleFunc("GET /targets", a.serveTargets)
	a.routes.HandleFunc("GET /instances/{id}/metrics", a.serveExporter)
	for name, text := range map[string]string{"metrics.yaml": metricsFile, "prometheus.yml": scrapeConfig} {
		a.routes.HandleFunc("GET /"+name, func(out http.ResponseWriter, r *http.Request) {
			out.Header().Set("Content-Type", "text/plain; charset=utf-8")
			_, _ = fmt.Fprintf(out, text, r.Context().Value(http.LocalAddrContextKey)) // the caller may have gone
		})
	}
}

// serveTargets is Prometheus's HTTP service discovery. Every instance is scraped through the sandbox's one port.
func (a *Account) serveTargets(out http.ResponseWriter, r *http.Request) {
	type target struct {
		Targets []string          `json:"targets"`
		Labels  map[string]string `json:"labels"`
	}
	targets := []target{}
	a.home().Do(time.Now(), func() {
		for _, instance := range a.home().Exporters() {
			labels := map[string]string{"__metrics_path__": "/instances/" + instance.ID + "/metrics"}
			maps.Copy(labels, a.home().TargetLabels(instance))
			targets = append(targets, target{[]string{r.Host}, labels})
		}
	})
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(targets) // the caller may have gone
}

func (a *Account) serveExporter(out http.ResponseWriter, r *http.Request) {
	var metrics []sim.Metric
	var up bool
	a.home().Do(time.Now(), func() {
		all := a.home().Exporters()
		if i := slices.IndexFunc(all, func(i *sim.Instance) bool { return i.ID == r.PathValue("id") }); i >= 0 {
			metrics, up = a.home().Exported(all[i])
		}
	})
	if !up {
		http.Error(out, "The instance is gone, or its application is not running.", http.StatusServiceUnavailable)
		return
	}
	var text strings.Builder
	for _, m := range metrics {
		if text.WriteString(m.Name); m.Code != "" {
			fmt.Fprintf(&text, "{code=%q}", m.Code)
		}
		fmt.Fprintln(&text, "", m.Value)
	}
	out.Header().Set("Content-Type", "text/plain; version=0.0.4")
	_, _ = fmt.Fprint(out, text.String()) // the caller may have gone
}
