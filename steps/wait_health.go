package steps

import (
	"context"
	"time"
)

// waitHealth waits until green's own instances are healthy in every target
// group, at the capacity needed.
func (r *release) waitHealth(ctx context.Context) (progress, error) {
	if r.run.Release.Deadline.IsZero() {
		r.run.Release.Deadline = r.from(r.Launched).Add(r.spec.HealthTimeout)
		r.Proven, r.LowReads = 0, 0 // a reopened release is judged afresh
	}
	now, err := r.followGreen(ctx)
	if err != nil {
		return again, err
	}
	if !r.ready(now) {
		return r.awaitCapacity(ctx, now)
	}
	r.show(now.view, time.Time{}, "%s has %d of %d healthy", r.Green.Name, now.healthy, r.Needed)
	return done, nil
}
