package lambdaclient

import "context"

// PausesRuns refuses if the Lambda was installed from a build whose runs cannot pause.
func (l *Link) PausesRuns(ctx context.Context) error {
	beat, err := l.Heartbeat(ctx)
	if err != nil || beat.Value.PausesRuns {
		return err
	}
	return l.tooOldFor("a run with --pause-between")
}
