package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// This file has what is said of a pause, and the return of a command at one.

// Watcher says who watches a paused release once its command has returned.
type Watcher string

// The watchers.
const (
	WatcherNone   Watcher = "none"
	WatcherLambda Watcher = "lambda"
	// WatcherProcess is another command, which holds the lease.
	WatcherProcess Watcher = "process"
	// WatcherUnknown means that it could not be read whether the Lambda is installed.
	WatcherUnknown Watcher = "unknown"
)

// timeToFindWatcher keeps a table that does not answer from holding a job up.
const timeToFindWatcher = 10 * time.Second

// PauseAdvice is the commands that answer the release's pause, and no other. It is nil if there is no pause.
func (r *Release) PauseAdvice() []Advice {
	if r.Pause == nil {
		return nil
	}
	promote := r.command("promote")
	if len(r.Spec.PauseAt) > 1 {
		promote += fmt.Sprint(" --at ", r.Pause.Share)
	}
	return []Advice{{To: "go on", Command: promote}, {To: "roll back now", Command: r.command("abort")}}
}

// command is a command line that acts on this release only.
func (r *Release) command(verb string) string {
	return fmt.Sprintf("cutover %s %s --release %d", verb, r.Spec.Service, r.Number)
}

func stillPaused(r *Release) Event {
	return Event{
		Type: EventPaused, Step: r.StepName(), Share: &r.Pause.Share, Until: r.Pause.Until,
		Message: r.label() + " is paused", Advice: r.PauseAdvice(),
	}
}

// noteUnwatched is for a process that takes over from the holder of that lease.
func (r *Release) noteUnwatched(lease Lease, now time.Time) {
	if r.Pause == nil {
		return
	}
	r.Overslept = max(now.Sub(r.Pause.Until), r.Overslept)
	if !r.Pause.Unwatched.IsZero() {
		return
	}
	since := lease.Expires
	if !lease.Quiet {
		since = since.Add(-r.Spec.Lease) // its last sign of life
	}
	if began := r.Pause.Until.Add(-r.Spec.PauseTimeout); since.Before(began) {
		since = began
	}
	r.Pause.Unwatched = since
}

// checkReturn refuses, before any change, a release that could not be left at its pauses.
func (h *holder) checkReturn(ctx context.Context, spec Spec) error {
	if !h.ReturnAtPause || len(spec.PauseAt) == 0 {
		return nil
	}
	if h.Detach == DetachAtOnce {
		return Refuse("--detach returns before the pause, and --return-at-pause waits for it: give only one")
	}
	// The Lambda takes up every release that nobody holds, and fails one whose metric it cannot read.
	unreadable := spec.CheckMetricsForLambda()
	if unreadable == nil || !spec.pausesUnderTraffic() || h.findWatcher(ctx, spec, Plan{}) != WatcherLambda {
		return nil
	}
	return Refuse("after --return-at-pause the Lambda would watch the pause, but %w. Or leave out --return-at-pause",
		unreadable)
}

// pausesUnderTraffic reports whether green has had requests by the time of some pause.
func (s Spec) pausesUnderTraffic() bool {
	return len(s.Shift) == 0 || len(s.PauseAt) > 1 || s.PauseAt[0] > 0
}

// awaitsApproval reports whether the release is at a pause that nothing has answered, and was seen to be well.
func (h *holder) awaitsApproval(record *Record, tick Tick) bool {
	release := record.Release
	if release.Pause == nil || release.Pause.Promoted || release.Undoing || record.Request != nil {
		return false
	}
	if h.MayReturn != nil && !h.MayReturn() {
		return false
	}
	inTime := h.Clock.Now().Before(release.Pause.Until)
	return inTime && tick.After > 0 && release.FailingSince.IsZero() && !h.interrupted()
}

// returnAtPause gives up the lease, and says what happens until the release is approved.
func (h *holder) returnAtPause(ctx context.Context, release *Release, lease Lease) {
	watcher := WatcherProcess
	switch {
	case lease.Owner == h.owner:
		h.handBack(ctx, true)
		watcher = h.findWatcher(ctx, release.Spec, release.Plan)
	case lease.Stack:
		watcher = WatcherLambda
	}
	pause := release.Pause
	message := fmt.Sprintf("%s is paused %s, and waits for approval until %s UTC. After that it is rolled back.\n%s",
		release.label(), release.pausedAt(), pause.Until.UTC().Format(time.DateTime), watcher.describe(lease))
	if pause.Checked {
		message += "\nSome of its gates are never stored: give promote the same --check, cutover.yaml and variables."
	}
	if len(release.hooksAhead()) > 0 {
		message += "\nIts hooks are never stored: give promote and abort the same --hook or cutover.yaml."
	}
	h.returned = true
	h.flush() // so that this event is the last
	h.emit(Event{
		Type: EventReturned, State: release.State, Step: release.StepName(), Share: &pause.Share,
		Until: pause.Until, Watcher: watcher, Message: message, Advice: release.PauseAdvice(),
	})
}

func (r *Release) pausedAt() string {
	if r.Pause.Share == 0 && r.Spec.Canary != nil {
		return "after its canary"
	}
	return fmt.Sprintf("at %d%%", r.Pause.Share)
}

func (w Watcher) describe(lease Lease) string {
	const unwatched = "no failed health check, alarm or timeout acts until the next command or `cutover sweep`."
	switch w {
	case WatcherLambda:
		return "The Lambda watches it meanwhile, from its next sweep on."
	case WatcherProcess:
		return lease.Process + " holds it meanwhile."
	case WatcherUnknown:
		return "It could not be read whether the Lambda is installed. Without it, " + unwatched
	default:
		return "Nothing watches it meanwhile: " + unwatched
	}
}

// findWatcher says whether an installed Lambda would take the release up.
func (h *holder) findWatcher(ctx context.Context, spec Spec, plan Plan) Watcher {
	if h.Stack == nil {
		return WatcherNone
	}
	ctx, cancel := h.Clock.WithTimeout(ctx, timeToFindWatcher)
	defer cancel()
	err := h.Stack.Check(ctx)
	if stack, mayBeOld := h.Stack.(MetricStack); err == nil && mayBeOld && formatFor(spec, plan) > Format {
		err = stack.ReadsMetrics(ctx) // one that does not cannot open the record either
	}
	if err == nil && plan.InPlace {
		err = h.admits(ctx, plan.Blue)
	}
	switch {
	case err == nil:
		return WatcherLambda
	case errors.Is(err, ErrRefused):
		return WatcherNone
	default:
		return WatcherUnknown
	}
}
