package rehearsal

import (
	"regexp"
	"slices"
	"time"

	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/metric"
)

// This file has the stand-ins for --metric. The copy has none of the team's own
// series, so each metric is played by a query on the copy's requests.

const (
	allRequests    = `http_requests_total{instance_id=~'{{instances}}'}`
	failedRequests = `http_requests_total{instance_id=~'{{instances}}',code='500'}`
	failedShare    = "sum(rate(" + failedRequests + "[1m])) / sum(rate(" + allRequests + "[1m])) or vector(0)"
	// toleratedShare is the stand-in's max.
	toleratedShare = 0.05
)

// aboutErrors is a guess, which the rehearsal states as one.
var aboutErrors = regexp.MustCompile(`(?i)error|fail|fault|success|5xx|5\.\.|status|code`)

// noticesErrors reports whether the metric is taken to stop an AMI that fails requests.
func (s setup) noticesErrors(d metric.Definition) bool {
	return !d.ReportOnly && len(s.served()) > 0 && (d.Counts() || aboutErrors.MatchString(d.Name+" "+d.Query))
}

func (s setup) hasCounts() bool { return slices.ContainsFunc(s.spec.Metrics, metric.Definition.Counts) }

func (r *reader) assumeMetrics() {
	for _, d := range r.setup.spec.Metrics {
		switch {
		case !r.setup.noticesErrors(d):
			r.state(
				Assumed,
				"metric",
				"%s is not played: it always passes, and does not notice failed requests",
				d.Name,
			)
		case d.Counts():
			r.state(Assumed, "metric", "%s counts every request and every failed one, with no delay", d.Name)
		default:
			r.state(Assumed, "metric", "%s always answers, and is bad once %.0f%% of green's requests fail", d.Name,
				100*toleratedShare)
		}
	}
}

// metrics keeps each one's name, interval and tolerance, and none of its source.
func (s setup) metrics() (lines []*line) {
	if len(s.spec.Metrics) > 0 {
		lines = append(lines, newLine("prometheus"))
	}
	for _, d := range s.spec.Metrics {
		l := newLine("metric %s --provider prometheus --url %s --interval %s", word(d.Name), sim.PrometheusURL,
			short(d.Every()))
		switch {
		case !s.noticesErrors(d):
			l.with(true, "--query vector(0) --max 1")
		case d.Counts():
			l.with(true, "--requests %s --errors %s", allRequests, failedRequests).
				with(d.InstanceLabel != "", "--instance-label instance_id")
		default:
			l.with(true, `--query "%s" --max %g --tolerate %d`, failedShare, toleratedShare, d.Tolerate)
		}
		lines = append(lines, l.with(d.ReportOnly, "--report-only"))
	}
	return lines
}

// onMissedByMetric is for a bad AMI that went live past a metric which should notice it.
func (s setup) onMissedByMetric(d metric.Definition, missed string) []finding {
	// A rate needs two scrapes of green, and the comparison some minutes.
	enough := comparing
	if !d.Counts() {
		enough = 2 * time.Minute
	}
	was := s.spec.Bake
	s.spec.Bake = max(enough, 2*was)
	return s.withRemedy("--bake "+short(s.spec.Bake),
		"%s The metric %s has seen too little of green when the bake is over after %s. Give --bake %s.",
		missed, d.Name, short(was), short(s.spec.Bake))
}
