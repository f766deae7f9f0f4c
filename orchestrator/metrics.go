package orchestrator

import (
	"slices"

	"github.com/cutover/cutover/metric"
)

// Given reports whether this process was given the source, and did not just find it in the record.
func (r *Run) Given(source metric.Source) bool { return source.IsAmong(r.holder.Metrics) }

func (s Spec) checkMetrics(fault func(string, ...any)) {
	if len(s.Metrics) > mostGates {
		fault("--metric can be given %d times at most", mostGates)
		return
	}
	comparisons := 0
	for i, d := range s.Metrics {
		for _, wrong := range d.Faults() {
			fault("the metric %.64q %s", d.Name, wrong.Problem)
		}
		if slices.ContainsFunc(s.Metrics[:i], func(other metric.Definition) bool { return other.Name == d.Name }) {
			fault("two metrics are named %.64q: give each a name of its own", d.Name)
		}
		if d.Counts() {
			comparisons++
		}
	}
	if comparisons > 1 {
		fault("%d of the metrics have requests and errors, and a release has one comparison: keep one", comparisons)
	}
}

// hasMetrics reports whether each of the definitions is among the spec's, limits and all.
func (s Spec) hasMetrics(definitions []metric.Definition) bool {
	return !slices.ContainsFunc(definitions, func(d metric.Definition) bool {
		return !slices.ContainsFunc(s.Metrics, d.Equal)
	})
}

// vouchForMetrics is the spec as preflight may use it. It refuses a
// stored metric, such as a saved plan's, that would need a secret from this process.
func (h *holder) vouchForMetrics(spec Spec) (Spec, error) {
	spec.Metrics = metric.Vouch(spec.Metrics, h.Metrics)
	for _, d := range spec.Metrics {
		if d.NeedsVouching() && !d.Given() {
			return spec, Refuse("the metric %s needs this machine's credentials, which go to no address "+
				"that only a plan or a record names: run this beside the cutover.yaml that defines it", d.Name)
		}
	}
	return spec, nil
}
