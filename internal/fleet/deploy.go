package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

// Deploy releases the services, and returns when each has reached an ending.
// The error is the worst of them. Repeating it goes on with a run that was stopped.
func (f *Fleet) Deploy(ctx context.Context, request Request) (*Run, error) {
	r, err := f.prepare(ctx, request)
	if err == nil && r.run.Ended.IsZero() {
		err = r.begin(ctx)
	}
	switch {
	case r == nil:
		return nil, err
	case err != nil:
		return r.run, err
	case !r.run.Ended.IsZero():
		return r.run, r.run.Err()
	}
	return r.run, r.drive(ctx)
}

// prepare returns the run to go on with, or a new one, which has Ended if there
// is nothing to do. It has the user's consent, and has changed nothing.
func (f *Fleet) prepare(ctx context.Context, request Request) (*runner, error) {
	home, err := f.home(ctx, request)
	if err != nil {
		return nil, err
	}
	earlier, err := f.loadUnheld(ctx, home.runs, request.Key())
	if err != nil {
		return nil, err
	}
	if done, err := f.applied(ctx, earlier, request); err != nil {
		return nil, err
	} else if done {
		return f.newRunner(earlier, home.runs, token()), nil
	}
	run, question := earlier, "Go on with this run?"
	if goOn, err := f.reopen(ctx, earlier, request); err != nil {
		return nil, err
	} else if !goOn {
		if run, err = f.Plan(ctx, request); err != nil {
			return nil, err
		}
		if question = "Deploy " + cmp.Or(run.OnlyService(), "these services") + "?"; earlier != nil {
			run.Revision = earlier.Revision
			run.inheritMarks(earlier)
		}
	}
	run.All, run.TakesAnswers = request.All, true
	for _, m := range run.Members {
		m.Spec = m.Spec.WithCommandIDs() // so that promote knows what it must be given
	}
	if f.OnPlan != nil {
		f.OnPlan(run)
	}
	r := f.newRunner(run, home.runs, token())
	has := func(match func(State) bool) bool {
		return slices.ContainsFunc(run.Members, func(m *Member) bool { return match(m.State) })
	}
	nothingLeft := !has(func(s State) bool { return !s.Over() })
	allOrNothing := request.Policy.OnFailure != Continue || request.saved != nil
	halted := has(State.Failed) && allOrNothing
	if cannotBegin := nothingLeft || halted; run.ID == "" && cannotBegin {
		run.Ended = f.Clock.Now()
		return r, nil
	}
	replacesEarlier := earlier != nil && run != earlier
	if replacesEarlier && earlier.Paused() && earlier.NeedsPromote(f.Clock.Now()) {
		f.emit(earlier.droppedPauseEvent())
	}
	if f.Confirm != nil {
		if err := f.Confirm(ctx, question); err != nil {
			return nil, orchestrator.Refuse("%w", err)
		}
	}
	if f.interrupted() {
		return nil, errInterrupted
	}
	run.Actor = f.actor(ctx, home)
	return r, nil
}

func token() string { return strings.ToLower(rand.Text()[:12]) }

// loadUnheld tells a dead holder from a live one by whether the lease is renewed.
func (f *Fleet) loadUnheld(ctx context.Context, store Store, key string) (run *Run, err error) {
	for first := (orchestrator.Lease{}); ; {
		err := f.retry(ctx, timeoutBeforeRelease, func() (err error) {
			run, err = store.Load(ctx, key)
			return err
		})
		switch {
		case final(err):
			return nil, orchestrator.Refuse("%w", err)
		case err != nil || run == nil || !run.Held(f.Clock.Now()):
			return run, err
		case run.Execution != "", first.Owner != "" && run.Lease != first: // it is the Lambda's, or has been renewed
			return nil, &HeldError{run}
		case f.interrupted():
			return nil, errInterrupted
		case first.Owner == "":
			first = run.Lease
			f.say(orchestrator.EventWaiting,
				"a run of these services is held by %s; waiting up to %s to see whether that process is alive",
				first.Process, -f.since(first.Expires).Truncate(time.Second)+time.Second)
		}
		if err := f.Clock.Sleep(ctx, min(listenEvery, -f.since(first.Expires))); err != nil {
			return nil, err
		}
	}
}

// Held reports whether a process, or the Lambda, is at work on the run.
func (r *Run) Held(now time.Time) bool { return r.Ended.IsZero() && now.Before(r.Lease.Expires) }

// Deserted reports whether the run is unfinished, and nothing will go on with it. The Lambda gets time for a few sweeps.
func (r *Run) Deserted(now time.Time) bool {
	if r.Execution != "" {
		now = now.Add(-3 * time.Minute)
	}
	return r.Ended.IsZero() && !r.Held(now)
}

// HeldError says that a live process, or the Lambda, has a run of the same services.
type HeldError struct{ run *Run }

func (e *HeldError) Unwrap() error { return orchestrator.ErrBusy }
func (e *HeldError) Error() string {
	return "these services are being released by " + e.run.Lease.Process
}

// begin takes the lease, and stores a new run whole before any of it may count.
func (r *runner) begin(ctx context.Context) error {
	run := r.run
	if run.ID == "" {
		run.ID, run.Started, run.StartedBy = token(), r.Clock.Now(), r.process
	}
	for _, m := range run.Members {
		r.touch(m)
		m.Plan, m.proposal = nil, nil // it has been shown
		m.Hold = Hold{}               // its worker will look
	}
	run.Stalled = false
	err := r.retry(ctx, timeoutDuringRelease, func() error {
		err := r.saveHead(ctx, r.lease)
		if err == nil {
			err = r.save(ctx, false)
		}
		if err == nil && run.Size == 0 {
			run.Size = len(run.Members)
			err = r.saveHead(ctx, r.lease)
		}
		return err
	})
	if final(err) && !errors.Is(err, orchestrator.ErrBusy) {
		return orchestrator.Refuse("%w", err)
	}
	return err
}

func (r *runner) drive(ctx context.Context) error {
	working, stopWorkers := context.WithCancelCause(ctx)
	defer stopWorkers(nil)
	for {
		var done bool
		err := r.retry(working, timeoutDuringRelease, func() (err error) {
			done, err = r.advance(working)
			return err
		})
		if done {
			r.notifyEnding(ctx)
			return r.run.Err()
		}
		if err == nil && r.hasReturned() {
			return r.returnAtPause(ctx)
		}
		if err == nil {
			err = r.Clock.Sleep(working, tickEvery)
		}
		if err != nil {
			stopWorkers(err)
			return r.suspend(working, err)
		}
	}
}

// suspend hands every lease back, so that the next process can go on at once.
func (r *runner) suspend(ctx context.Context, err error) error {
	r.awaitWorkers()
	if errors.Is(err, orchestrator.ErrBusy) {
		return err
	}
	cause := context.Cause(ctx)
	ctx, cancel := r.Clock.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	r.run.Ended = time.Time{}
	_ = r.save(ctx, true) // if it fails, the lease runs out by itself
	return fmt.Errorf("the fleet run is unfinished (%s), with %s. Run the same command again to go on",
		cause.Error(), r.run.Summary())
}
