package lambdaclient

import (
	"context"

	"github.com/cutover/cutover/orchestrator"
)

// ReadsMetrics refuses if the Lambda was installed from a build that has no gates on metrics.
func (l *Link) ReadsMetrics(ctx context.Context) error {
	beat, err := l.Heartbeat(ctx)
	if err != nil || beat.Value.Metrics {
		return err
	}
	return l.tooOldFor("a release with --metric")
}

func (l *Link) tooOldFor(feature string) error {
	return orchestrator.Refuse(
		"the Lambda of table %s in %s is too old for %s. Nothing was changed.\n"+
			"To update it, run this in a clone of cutover, and wait a minute for the next sweep:\n"+
			"  sam build && %s",
		l.table, l.region, feature, DeployCommand(l.region))
}

var _ orchestrator.MetricStack = (*Link)(nil)
