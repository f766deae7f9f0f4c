package orchestrator

import (
	"cmp"
	"context"
	"errors"

	"github.com/cutover/cutover/metric"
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
	h.carries = h.ReturnAtPause
	return h.promote(ctx, record)
}

// checkCanPassGates refuses unless this process, or a live holder, has what the gates need and no record holds.
func (h *holder) checkCanPassGates(ctx context.Context, record *Record) error {
	release := record.Release
	missing := cmp.Or(h.checkHasGates(release.Spec), h.checkHasMetrics(release.Spec))
	if missing == nil && h.lacksCheck(release.Spec) {
		missing = Refuse("no process runs %s, and it has a check to pass, which is never stored: "+
			"promote it with the same --check. It stays paused", release.label())
	}
	if missing == nil && !record.Lease.Stack {
		return nil
	}
	// The Lambda would fail those gates, so it has to give way.
	_, err := h.awaitLease(ctx, record)
	if missing != nil && errors.Is(err, ErrBusy) {
		return nil
	}
	return cmp.Or(err, missing)
}

// promote approves the pause that the record shows, and no later one.
func (h *holder) promote(ctx context.Context, record *Record) (*Release, error) {
	release := record.Release
	if release.Pause.Checked {
		if err := h.checkCanPassGates(ctx, record); err != nil {
			return release, err
		}
	}
	h.warnOfHooksLacking(record)
	if err := h.confirm(ctx, describeUnfinished(release)+" Promote it?"); err != nil {
		return nil, err
	}
	if err := h.relieveLambda(ctx, record); err != nil {
		return release, err
	}
	paused := release.Step
	if err := h.requestPromotion(ctx, release); err != nil {
		return release, err
	}
	// A command that runs the release reports its ending itself.
	heldByCommand := h.lockedOut(record) && !record.Lease.Stack
	standsBy := h.ReturnAtPause || h.carries && !heldByCommand
	h.returns = h.carries
	h.stopAt = func(tick Tick) bool {
		now := tick.Release
		nothingToDoHere := now.Pause != nil && !h.returns || tick.heldElsewhere && !standsBy
		return now.Step > paused && !now.Undoing && nothingToDoHere
	}
	release, err := h.drive(ctx, release, true)
	switch {
	case err != nil, h.returned:
		return release, err
	case !release.moving():
		return h.finish(release)
	}
	message := "promoted: " + release.label() + " goes on"
	if release.Pause != nil {
		message = "promoted: " + release.label() + " is at its next pause"
	}
	h.emit(Event{Type: EventFinished, State: release.State, Message: message})
	return release, nil
}

// requestPromotion saves on condition that the record is still about this release, at this pause.
func (h *holder) requestPromotion(ctx context.Context, paused *Release) error {
	return h.withRelease(ctx, paused, func(record *Record) error {
		samePause := record.Release.Step == paused.Step
		if !samePause || !record.AskToPromote(h.Clock.Now(), "promoted from "+h.process, h.actor(ctx)) {
			return nil
		}
		return h.Store.Save(ctx, record)
	})
}

// checkHasMetrics refuses to promote a release into a bake whose metric this process may not read.
func (h *holder) checkHasMetrics(spec Spec) error {
	for _, d := range spec.Metrics {
		if h.mayNotRead(d) {
			return Refuse("the metric %s needs this machine's credentials, which go to no address that only a "+
				"record names: promote %s beside the cutover.yaml that defines it. It stays paused", d.Name, h.service)
		}
	}
	return nil
}

func (h *holder) mayNotRead(d metric.Definition) bool {
	return !d.ReportOnly && d.NeedsVouching() && !d.IsAmong(h.Metrics)
}
