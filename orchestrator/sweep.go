package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// sweepLimit keeps one service's silent calls from using up a whole pass.
const sweepLimit = 90 * time.Second

// sweepWatches is how long a pass stays with a bake, which would never end on
// one poll a minute. The Lambda has its state machine for that.
const sweepWatches = 45 * time.Second

// Sweep advances each release that no process holds, begins the deletion of
// each kept group whose time is up, terminates each such failed instance, and reports once each
// release that is stuck. It leaves each at its first wait, or after 45 s of a bake, so run it
// every minute or so. It runs no check and asks nothing. One service's error does not stop the
// others. It returns the services that it left waiting.
func (e *Engine) Sweep(ctx context.Context) (waiting []string, err error) {
	h := e.holder("", token())
	services, err := read(ctx, h, func() ([]string, error) { return h.Store.Services(ctx) })
	errs := []error{err}
	for _, service := range services {
		waits, err := e.SweepService(ctx, service, nil)
		if errs = append(errs, err); waits {
			waiting = append(waiting, service)
		}
	}
	return waiting, errors.Join(errs...)
}

// CleanUp plans the removal of what a service has no use for. Its plan is of
// KindRetire, and has no steps if there is nothing.
type CleanUp func(context.Context, *Record, Clock) (*Draft, error)

// SweepService is Sweep for one service. If that has nothing else to do, it
// begins what cleanUp plans, unless that is nil.
func (e *Engine) SweepService(ctx context.Context, service string, cleanUp CleanUp) (waiting bool, err error) {
	h := e.holder(service, token())
	h.Checks, h.Hooks, h.Confirm, h.Interrupt = nil, nil, nil, nil
	began := h.Clock.Now()
	h.stopAt = func(tick Tick) bool {
		stays := tick.watching && !h.inLambda() && h.since(began) < sweepWatches
		waiting = tick.After > 0 && !stays
		return waiting
	}
	if h.inLambda() {
		var cancel context.CancelFunc
		ctx, cancel = h.Clock.WithTimeout(ctx, sweepLimit)
		defer cancel()
	}
	// An ending has been reported, and a busy service is in good hands.
	err = h.sweep(ctx, cleanUp)
	anotherHasIt := errors.Is(err, ErrBusy) || errors.Is(err, ErrConflict)
	if err == nil || anotherHasIt || errors.Is(err, ErrRolledBack) {
		return waiting, nil
	}
	return waiting, fmt.Errorf("%s: %s", service, err.Error())
}

func (h *holder) sweep(ctx context.Context, cleanUp CleanUp) error {
	record, err := h.loadChecked(ctx)
	if err == nil {
		err = h.dropExpiredLock(ctx, record)
	}
	if err == nil {
		err = h.reportIfStuck(ctx, record)
	}
	if err == nil {
		err = h.endFailedBetweenReleases(ctx, record)
	}
	if err != nil {
		return err
	}
	if err := h.checkAdmitted(ctx, record); errors.Is(err, ErrRefused) {
		return h.reportIfAbandoned(ctx, record, err)
	} else if err != nil {
		return err
	}
	release, spec := record.Release, NewSpec(h.service)
	if release != nil {
		spec.Lease, spec.Settle, spec.Topics = release.Spec.Lease, release.Spec.Settle, release.Spec.Topics
	}
	switch {
	case release.moving() && h.lockedOut(record):
		return nil
	case release.moving():
		if release, err = h.drive(ctx, release, false); err == nil && !release.moving() {
			_, err = h.finish(release)
		}
		return err
	case release.Unfinished():
		h.say(EventNotice, "%s needs a person: see `cutover status %s`", release.label(), h.service)
		return nil
	case release != nil && record.Live != nil && slices.ContainsFunc(record.Live.Kept, func(k Kept) bool { return !h.Clock.Now().Before(k.Until) }):
		_, err = h.planAndRun(ctx, record, &spec, "", func() (*Draft, error) {
			return h.Playbook.PlanRetire(ctx, record, h.Clock)
		})
		return err
	case cleanUp == nil:
		return nil
	}
	draft, err := read(ctx, h, func() (*Draft, error) { return cleanUp(ctx, record, h.Clock) })
	if err == nil && len(draft.Plan.Steps) > 0 {
		_, err = h.planAndRun(ctx, record, &spec, "", func() (*Draft, error) { return draft, nil })
	}
	return err
}
