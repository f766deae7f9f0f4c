package orchestrator

import (
	"slices"
	"time"

	"github.com/cutover/cutover/metric"
)

// shortestComparison is for a load balancer's metrics. A metric's own counts keep a bake open until they are enough.
const shortestComparison = 5 * time.Minute

// comparesByMetric reports whether a metric's counts decide a comparison with blue.
func (s Spec) comparesByMetric() bool {
	return slices.ContainsFunc(s.Metrics, func(d metric.Definition) bool { return d.Counts() && !d.ReportOnly })
}

func (s Spec) checkComparison(fault func(string, ...any)) {
	const byMetric = "a --metric that has requests and errors"
	switch {
	case !s.Compare:
	case len(s.Shift) == 0 && !s.comparesByMetric():
		fault("--compare needs green in a target group of its own: add --shift, or compare by %s", byMetric)
	case len(s.Shift) > 0 && s.Bake < shortestComparison:
		fault("--compare reads metrics that come by the minute: give a --bake of 5m or more, or compare by %s instead",
			byMetric)
	}
	holdsToLimits := func(d metric.Definition) bool { return !d.Counts() && !d.ReportOnly }
	hasOtherGates := len(s.Alarms)+len(s.CheckIDs)+len(s.GateNames) > 0 || slices.ContainsFunc(s.Metrics, holdsToLimits)
	switch {
	case !s.PassEarly:
	case !s.Compare && !s.comparesByMetric():
		fault("--pass-early needs a comparison with blue: add --compare, or %s", byMetric)
	case hasOtherGates:
		fault("--pass-early would end a bake that an --alarm, a --check, a --metric with limits or a program's own " +
			"gate must be watched for the whole of: leave out the flag, or those gates")
	}
}
