package lambdaclient

import (
	"context"

	"github.com/cutover/cutover/orchestrator"
)

// ReadsLocks refuses if a Lambda is at work that was installed from a build without locks.
func (l *Link) ReadsLocks(ctx context.Context) error {
	beat, err := l.Heartbeat(ctx)
	if err != nil || beat.Value.Locks || l.now().Sub(beat.Value.Seen) >= silentFor {
		return err
	}
	return orchestrator.Refuse(
		"the Lambda of table %s in %s is too old to read a locked service, so it will neither finish its releases "+
			"nor delete its kept groups. To update it, run this in a clone of cutover:\n  sam build && %s",
		l.table, l.region, DeployCommand(l.region))
}

var _ orchestrator.LockStack = (*Link)(nil)
