package orchestrator

import (
	"cmp"
	"context"
	"errors"
)

// Promote lets a paused release go on. If a live process runs it, Promote
// returns once that has obeyed. Otherwise it runs the release itself, to its
// next pause or its ending.
func (e *Engine) Promote(ctx context.Context, service string) (*Release, error) {
	h := e.holder(service, token())
	record, err := h.loadReleased(ctx)
	if err != nil {
		return nil, err
	}
	release := record.Release
	switch {
	case !release.Unfinished():
		return release, Refuse("nothing to promote: %s has ended; see `cutover status %s`", release.label(), service)
	case release.Pause == nil:
		return release, Refuse("%s It is not paused: see `cutover status %s`", describeUnfinished(release), service)
	}
	missing := cmp.Or(h.checkHasGates(release.Spec), h.checkHasMetrics(release.Spec))
	if missing != nil && release.Pause.Checked {
		// Only a live holder could pass it.
		if _, err := h.awaitLease(ctx, record); !errors.Is(err, ErrBusy) {
			return release, cmp.Or(err, missing)
		}
	}
	if release.Pause.Checked && record.Lease.Stack && !h.lacksCheck(release.Spec) {
		// The Lambda would fail the check that follows.
		if _, err := h.awaitLease(ctx, record); err != nil {
			return release, err
		}
	}
	if release.Pause.Checked && h.lacksCheck(release.Spec) {
		// Only a live holder could pass it.
		if _, err := h.awaitLease(ctx, record); err == nil {
			return release, Refuse(
				"no process runs %s, and it has a check to pass, which is never stored: promote it with the same --check. It stays paused",
				release.label(),
			)
		} else if !errors.Is(err, ErrBusy) {
			return release, err
		}
	}
	paused := release.Step
	if err := h.confirm(ctx, describeUnfinished(release)+" Promote it?"); err != nil {
		return nil, err
	}
	err = h.withRelease(ctx, release, func(record *Record) error {
		// An abort outranks it, and so does the deadline.
		now := record.Release
		stillPaused := now.Pause != nil && now.Step == paused && !h.Clock.Now().After(now.Pause.Until)
		if !stillPaused || record.Request != nil {
			return nil
		}
		record.Request = &Request{Action: actionPromote, Reason: "promoted from " + h.process, Step: paused}
		record.Request.Actor = h.actor(ctx)
		return h.Store.Save(ctx, record)
	})
	if err != nil {
		return release, err
	}
	h.stopAt = func(tick Tick) bool {
		now := tick.Release
		nothingToDoHere := now.Pause != nil || tick.heldElsewhere
		return now.Step > paused && !now.Undoing && nothingToDoHere
	}
	if release, err = h.drive(ctx, release, true); err != nil {
		return release, err
	}
	if !release.moving() {
		return h.finish(release)
	}
	message := "promoted: " + release.label() + " goes on"
	if release.Pause != nil {
		message = "promoted: " + release.label() + " is at its next pause"
	}
	h.emit(Event{Type: EventFinished, State: release.State, Message: message})
	return release, nil
}

// checkHasMetrics refuses to promote a release into a bake whose metric this process may not read.
func (h *holder) checkHasMetrics(spec Spec) error {
	for _, d := range spec.Metrics {
		if !d.ReportOnly && d.NeedsVouching() && !d.IsAmong(h.Metrics) {
			return Refuse("the metric %s needs this machine's credentials, which go to no address that only a "+
				"record names: promote %s beside the cutover.yaml that defines it. It stays paused", d.Name, h.service)
		}
	}
	return nil
}
