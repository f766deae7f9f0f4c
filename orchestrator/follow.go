package orchestrator

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// followEvery keeps a watcher's reads well under those of the release itself.
const followEvery = 3 * time.Second

// Follow reports a service's latest release as events, whoever runs it, and
// returns its ending as Resume would. It changes nothing.
func (e *Engine) Follow(ctx context.Context, service string) (*Release, error) {
	h := e.holder(service, token())
	record, err := h.loadReleased(ctx)
	if err != nil {
		return nil, err
	}
	release, before := record.Release, (*Release)(nil)
	h.number = release.Number
	for release.moving() {
		h.describeMove(before, release)
		h.describeGroups(ctx, record)
		if err := h.Clock.Sleep(ctx, followEvery); err != nil {
			return release, err
		}
		if err := h.retry(ctx, timeoutDuringRelease, func() (err error) {
			record, err = h.Store.Load(ctx, service)
			return err
		}); err != nil {
			return release, err
		}
		before = release
		if release, err = h.findAgain(ctx, record, before); err != nil {
			return before, err
		}
	}
	if before == nil {
		if err := h.checkSuccessStands(ctx, record); err != nil {
			return release, err
		}
	} else {
		h.describeReadings(before, release)
		h.describeGroups(ctx, record)
	}
	if release.State == StateAbandoned {
		return release, judge(ErrBusy, "a later release has replaced %s: see `cutover history %s`", release.label(),
			service)
	}
	return h.finish(release)
}

// findAgain looks among the past releases if the next has already begun.
func (h *holder) findAgain(ctx context.Context, record *Record, release *Release) (*Release, error) {
	if record.Release != nil && record.Release.ID == release.ID {
		return record.Release, nil
	}
	releases, err := h.history(ctx, record)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(releases, func(r *Release) bool { return r.ID == release.ID }); i >= 0 {
		return releases[i], nil
	}
	return nil, recordDeleted(release)
}

func (h *holder) describeMove(before, now *Release) {
	step := now.StepName()
	if before == nil {
		h.emit(
			Event{
				Type:    EventResumed,
				Plan:    &now.Plan,
				Step:    step,
				State:   now.State,
				Message: "following " + now.label(),
			},
		)
		before = &Release{Step: -1}
	}
	h.describeReadings(before, now)
	if now.Undoing && !before.Undoing {
		h.emit(Event{Type: EventRollingBack, Step: step, Message: now.Cause})
	}
	switch moved := now.Step != before.Step || now.Undoing != before.Undoing; {
	case moved && now.Undoing:
		h.emit(Event{Type: EventUndo, Step: step, Message: now.Position()})
	case moved && step != "":
		h.emit(Event{Type: EventStep, Step: step, Message: now.Plan.Steps[now.Step].Intent})
	}
	if samePause := before.Pause != nil && now.Step == before.Step; now.Pause != nil && !samePause {
		h.emit(stillPaused(now))
	}
}

func (h *holder) describeGroups(ctx context.Context, record *Record) {
	snapshot, err := h.Playbook.Inspect(ctx, record)
	if err != nil {
		h.sayOnce(EventRetry, err.Error())
		return
	}
	switch release := record.Release; {
	case !release.moving():
		snapshot.Waiting = "the release has ended"
	case h.lockedOut(record):
		snapshot.Waiting = fmt.Sprintf("%s is %s", record.Lease.Process, release.Position())
		snapshot.Until = release.Deadline
	default:
		snapshot.Waiting = fmt.Sprintf(
			"no process runs it now: it waits for the Lambda, or for `cutover resume %s`", h.service)
	}
	for _, event := range changes(h.lastSnapshot, snapshot) {
		h.emit(event)
	}
	h.lastSnapshot = snapshot
}
