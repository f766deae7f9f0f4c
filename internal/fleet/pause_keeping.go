package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/orchestrator"
)

// This file has what the holder of a run does about its Pause.

// keepPause begins a pause, tells of it and ends it when its time is up. It follows a
// save, so that whoever finds the pause also finds the members that have come before it.
func (r *runner) keepPause(ctx context.Context) error {
	run := r.run
	if run.Abort != "" || !run.Ended.IsZero() {
		return nil
	}
	// A review may yet skip what seems to be held.
	held, reviewed := run.firstHeld(), !r.reviewed.IsZero()
	if held != nil && reviewed && (!run.Pause.unanswered() || run.Pause.Stage != held.Stage) {
		pause, err := r.pauseBefore(ctx, held)
		if err != nil {
			return err
		}
		run.Pause = pause
		if err := r.saveHead(ctx, r.lease); err != nil {
			return err
		}
	}
	if run.Paused() && r.Clock.Now().After(run.Pause.Until) {
		return r.timeOut(ctx)
	}
	return r.tellOfPause(ctx)
}

func (r *runner) pauseBefore(ctx context.Context, held *Member) (*Pause, error) {
	run, timeout := r.run, held.Spec.PauseTimeout
	for _, m := range run.Members {
		if m.Stage == held.Stage && m.State == Waiting {
			timeout = min(timeout, m.Spec.PauseTimeout)
		}
	}
	now := r.Clock.Now()
	pause := &Pause{
		ID: pauseID(run.ID, fmt.Sprint(held.Stage, now.UnixNano())), Stage: held.Stage, Before: run.pauseName(held),
		Cleared: run.cleared(), Since: now, Until: now.Add(timeout),
	}
	if len(run.names()) > 1 {
		return pause, nil
	}
	previous := run.before(held)
	pause.Region, pause.Release = previous.Place.Region, previous.Release
	if pause.Release > 0 {
		return pause, nil
	}
	record, err := r.sites[previous.Place].account.Store.Load(ctx, previous.Name())
	if err == nil && record.Release != nil {
		pause.Release = record.Release.Number // it was up to date
	}
	return pause, err
}

// timeOut gives way to an approval that was stored first.
func (r *runner) timeOut(ctx context.Context) error {
	stopped, pause := *r.run, r.run.Pause
	stopped.Abort = fmt.Sprintf("nobody promoted the run within the pause timeout of %s",
		describe.Duration(pause.Until.Sub(pause.Since)))
	switch err := r.store.saveHead(ctx, &stopped); {
	case errors.Is(err, orchestrator.ErrConflict):
		r.listened = time.Time{}
	case err != nil:
		return err
	default:
		r.run.Revision = stopped.Revision
		r.abort(stopped.Abort, nil)
	}
	return nil
}

// tellOfPause sends before it saves, so a kill may repeat a notification but never loses one.
func (r *runner) tellOfPause(ctx context.Context) error {
	pause := r.run.Pause
	var event orchestrator.Event
	switch {
	case r.run.Paused() && pause.Told == "":
		event, r.shownPause = r.run.PauseEvent(), pause.ID
	case r.run.Paused() && r.shownPause != pause.ID && !r.returns && r.run.Execution == "":
		r.shownPause = pause.ID // the team has heard of it from an earlier process
		r.emit(r.run.PauseEvent())
		return nil
	case pause != nil && pause.Approval != nil && pause.Told != orchestrator.EventApproved:
		event = r.run.approvedEvent()
	default:
		return nil
	}
	r.notify(ctx, r.run.Members, event)
	pause.Told = event.Type
	return r.saveHead(ctx, r.lease)
}
