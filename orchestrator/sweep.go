package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Sweep advances each release that no process holds, and begins the deletion
// of each kept group whose time is up. It leaves each at its first wait, so
// run it every minute or so. It runs no check and asks nothing. One service's
// error does not stop the others. It returns the services that it left waiting.
func (e *Engine) Sweep(ctx context.Context) (waiting []string, err error) {
	h := e.holder("", token())
	services, err := read(ctx, h, func() ([]string, error) { return h.Store.Services(ctx) })
	errs := []error{err}
	for _, service := range services {
		h := e.holder(service, token())
		h.Checks, h.Confirm, h.Interrupt = nil, nil, nil
		h.stopAt = func(tick Tick) bool {
			if tick.After > 0 {
				waiting = append(waiting, service)
			}
			return tick.After > 0
		}
		// An ending has been reported, and a busy service is in good hands.
		if err := h.sweep(ctx); err != nil && !errors.Is(err, ErrBusy) && !errors.Is(err, ErrRolledBack) {
			errs = append(errs, fmt.Errorf("%s: %s", service, err.Error()))
		}
	}
	return waiting, errors.Join(errs...)
}

func (h *holder) sweep(ctx context.Context) error {
	record, err := h.load(ctx)
	if err != nil {
		return err
	}
	release := record.Release
	switch {
	case release.moving() && h.lockedOut(record):
		return nil
	case release.moving():
		if release, err = h.drive(ctx, release, false); err == nil && !release.moving() {
			_, err = h.finish(release)
		}
		return err
	case release.Unfinished():
		h.number = release.Number
		h.say(EventNotice, "%s needs a person: see `cutover status %s`", release.label(), h.service)
		return nil
	case release == nil || record.Live == nil || !slices.ContainsFunc(record.Live.Kept, func(k Kept) bool { return !h.Clock.Now().Before(k.Until) }):
		return nil
	}
	spec := NewSpec(h.service)
	spec.Lease, spec.Settle, spec.Topics = release.Spec.Lease, release.Spec.Settle, release.Spec.Topics
	_, err = h.planAndRun(ctx, record, &spec, "", func() (*Draft, error) { return h.Playbook.PlanRetire(ctx, record, h.Clock) })
	return err
}
