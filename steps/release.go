package steps

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// release is what a step works with during one Advance.
type release struct {
	*work
	run   *orchestrator.Run
	cloud cloud.Cloud
	spec  orchestrator.Spec
	// calls counts this Advance's calls to AWS, to pace the next.
	calls int
	// seen is the last thing that the step had to show.
	seen *orchestrator.Snapshot
}

var (
	done  = progress{Done: true}
	again = progress{}
)

// staleFor is how long after a write a read may still show the time before
// it. AWS publishes no bound; this is twice the longest that we test with.
const staleFor = 20 * time.Second

// lateBy is how long after a take-over a write of the earlier holder may land.
const lateBy = 10 * time.Second

// awaitLateWrite goes before a step's last word on something that the earlier
// holder may have been writing too.
func (r *release) awaitLateWrite(v *view) progress {
	if until := r.run.Release.TakenOver.Add(lateBy); !r.now().After(until) {
		return r.wait(v, until, "giving a last call of the earlier process time to land")
	}
	return done
}

func (r *release) keep() { r.run.Release.Work = r.encode() }

func (r *release) close() {
	r.keep()
	if r.seen != nil {
		r.run.Show(r.seen)
	}
}

// report tells the user something now, and again with the release's ending.
func (r *release) report(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	r.run.Notice(message)
	r.run.Release.Report = append(r.run.Release.Report, message)
}

func (r *release) now() time.Time { return r.run.Now() }

// write saves the work, intent included, and then makes the call.
func (r *release) write(ctx context.Context, message string, call func(context.Context) error) error {
	r.keep()
	r.calls++
	return r.run.Write(ctx, message, call)
}

// shown reports whether reads must by now show a write made at t.
func (r *release) shown(t time.Time) bool { return r.now().Sub(t) >= staleFor }

// settled is shown for a write that an earlier holder may have had in flight.
func (r *release) settled(t time.Time) bool { return r.shown(t) && r.shown(r.run.Release.TakenOver) }

// tooSoon keeps "not found" from counting against something made at t: it
// returns a plain error, which is retried.
func (r *release) tooSoon(t time.Time, err error) error {
	if errors.Is(err, cloud.ErrNotFound) && !r.shown(t) {
		return errors.New(err.Error() + " (AWS may not show it yet)")
	}
	return err
}

// from is the start of a wait: a person's go-ahead restarts it.
func (r *release) from(t time.Time) time.Time { return later(t, r.run.Release.Reopened) }

// deadline returns the step's stored deadline, starting it if it has none.
func (r *release) deadline(limit time.Duration) time.Time {
	if r.run.Release.Deadline.IsZero() {
		r.run.Release.Deadline = r.now().Add(limit)
	}
	return r.run.Release.Deadline
}

func (r *release) clearDeadline() { r.run.Release.Deadline = time.Time{} }

func (r *release) passed(t time.Time) bool { return !r.now().Before(t) }

// wait shows the view and asks to be called again: soon enough to react
// within 2 s, and seldom enough to stay under two calls a second. When the
// wait has an expected end, a poll lands on it.
func (r *release) wait(v *view, until time.Time, format string, args ...any) progress {
	r.show(v, until, format, args...)
	calls := time.Duration(max(r.calls, 1))
	after := max(min(calls*600*time.Millisecond, 2*time.Second), calls*500*time.Millisecond)
	if left := until.Sub(r.now()); left > 0 {
		after = min(after, left)
	}
	return progress{After: after}
}

func (r *release) show(v *view, until time.Time, format string, args ...any) {
	r.seen = r.snapshot(v)
	r.seen.Waiting, r.seen.Until = fmt.Sprintf(format, args...), until
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// refused reports whether AWS answered a call with a no that it would repeat.
func refused(err error) bool {
	var e *cloud.Error
	return errors.As(err, &e) && e.Permanent()
}

func ignoreNotFound(err error) error {
	if errors.Is(err, cloud.ErrNotFound) {
		return nil
	}
	return err
}

// waitBlind is wait for a step that has not looked at the groups.
func (r *release) waitBlind(message string) progress {
	r.seen = &orchestrator.Snapshot{Groups: append([]orchestrator.GroupState{}, r.run.Shown().Groups...), Waiting: message}
	return progress{After: 1500 * time.Millisecond}
}
