package lambdaclient

import (
	"context"

	"github.com/cutover/cutover/orchestrator"
)

// KeepsFailed refuses if the Lambda was installed from a build that has no --keep-failed.
func (l *Link) KeepsFailed(ctx context.Context) error {
	beat, err := l.Heartbeat(ctx)
	if err != nil || beat.Value.KeepsFailed {
		return err
	}
	return orchestrator.Refuse(
		"the Lambda of table %s in %s is too old for --keep-failed: it can neither keep an instance nor terminate one, "+
			"and does nothing for the service while one is kept. To update it, run this in a clone of cutover: "+
			"sam build && %s",
		l.table,
		l.region,
		DeployCommand(l.region),
	)
}

var _ orchestrator.FailureStack = (*Link)(nil)
