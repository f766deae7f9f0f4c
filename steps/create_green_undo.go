package steps

import (
	"context"
	"fmt"
	"time"

	"github.com/cutover/cutover/cloud"
)

// removeGreen undoes createGreen: it takes green out of service, deletes it
// with its instances, waits until they are gone, and deletes its alarms.
func (r *release) removeGreen(ctx context.Context) (progress, error) {
	switch {
	case r.Green.Grown.IsZero():
		return done, nil
	case r.run.Release.Evidence != nil && !r.Examined:
		return again, r.examineGreen(ctx)
	case r.Green.Gone && len(r.GreenAlarms) > 0:
		return r.deleteGreenAlarms(ctx)
	}
	p, err := r.removeGreenGroup(ctx)
	p.Done = p.Done && len(r.GreenAlarms) == 0
	return p, err
}

func (r *release) removeGreenGroup(ctx context.Context) (progress, error) {
	if r.Green.ending() {
		return r.awaitRemoval(ctx, r.Green)
	}
	v, err := r.look(ctx)
	if err != nil {
		return again, err
	}
	green := v.group(r.Green)
	if green == nil || green.Deleting {
		return r.remove(ctx, v, r.Green)
	}
	if waiting, err := r.awaitBlue(ctx, v); err != nil || !waiting.Done {
		return waiting, err
	}
	if r.Green.Detached.IsZero() {
		if waiting, err := r.awaitIdle(ctx, v, r.Green); err != nil || !waiting.Done {
			return waiting, err
		}
		r.Watch.Broken = r.Watch.Broken || !r.upToDate(v, green)
		if r.Green.DetachTried.IsZero() {
			r.Watch.LastSure = v.at
		}
		return again, r.detach(ctx, v, r.Green)
	}
	if waiting := r.awaitLateWrite(v); !waiting.Done {
		return waiting, nil
	}
	if !r.Watch.Broken {
		return r.removeUnserved(ctx, v, green)
	}
	return r.remove(ctx, v, r.Green)
}

// removeUnserved deletes a green that never took a request, without waiting
// for draining or for hooks that a broken instance would never complete.
func (r *release) removeUnserved(ctx context.Context, v *view, green *cloud.Group) (progress, error) {
	if !r.Watch.Closed {
		return again, r.closeWatch(ctx, v, green)
	}
	if v.count(green, r.Green.TargetGroups, isRoutable) > 0 {
		r.Watch.Broken = r.shown(r.Green.Detached)
		return r.wait(v, time.Time{}, "waiting for %s to leave its target groups", green.Name), nil
	}
	err := r.write(ctx, fmt.Sprintf("deleting %s with its instances: it never took a request, so nothing needs to drain", green.Name),
		func(ctx context.Context) error { return r.cloud.Teardown.ForceDelete(ctx, green.Name) })
	if refused(err) {
		r.Watch = watch{Broken: true}
		r.run.Notice(fmt.Sprintf("%v; draining it instead", err))
		return again, nil
	}
	if err == nil {
		r.Green.DeleteAccepted, r.Green.Progressed = true, r.now()
	}
	return again, err
}
