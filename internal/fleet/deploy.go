package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// resumableFor is how long what a stopped run has found stays good enough to go on from.
const resumableFor = time.Hour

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
	run, question := earlier, "Go on with this run?"
	if goOn, err := f.reopen(ctx, earlier, request); err != nil {
		return nil, err
	} else if !goOn {
		if run, err = f.Plan(ctx, request); err != nil {
			return nil, err
		}
		if question = "Deploy these services?"; earlier != nil {
			run.Revision = earlier.Revision
		}
	}
	if f.OnPlan != nil {
		f.OnPlan(run)
	}
	r := f.newRunner(run, home.runs, token())
	has := func(match func(State) bool) bool {
		return slices.ContainsFunc(run.Members, func(m *Member) bool { return match(m.State) })
	}
	if run.ID == "" && (!has(func(s State) bool { return !s.Over() }) || has(State.Failed) && request.Policy.OnFailure != Continue) {
		run.Ended = f.Clock.Now()
		return r, nil
	}
	if f.Confirm != nil {
		if err := f.Confirm(ctx, question); err != nil {
			return nil, orchestrator.Refuse("%w", err)
		}
	}
	if f.interrupted() {
		return nil, errInterrupted
	}
	return r, nil
}

func token() string { return strings.ToLower(rand.Text()[:12]) }

// loadUnheld tells a dead holder from a live one by whether the lease is renewed.
func (f *Fleet) loadUnheld(ctx context.Context, store Store, key string) (run *Run, err error) {
	for first := (orchestrator.Lease{}); ; {
		err := f.persist(ctx, patienceBefore, func() (err error) {
			run, err = store.Load(ctx, key)
			return err
		})
		switch {
		case final(err):
			return nil, orchestrator.Refuse("%w", err)
		case err != nil || run == nil || !run.Held(f.Clock.Now()):
			return run, err
		case run.Execution != "" || first.Owner != "" && run.Lease != first:
			return nil, &HeldError{run}
		case f.interrupted():
			return nil, errInterrupted
		case first.Owner == "":
			first = run.Lease
			f.say(orchestrator.EventWaiting, "a run of these services is held by %s; waiting up to %s to see whether that process is alive",
				first.Process, -f.since(first.Expires).Truncate(time.Second)+time.Second)
		}
		if err := f.Clock.Sleep(ctx, min(listenEvery, -f.since(first.Expires))); err != nil {
			return nil, err
		}
	}
}

// Held reports whether a process, or the stack, is at work on the run.
func (r *Run) Held(now time.Time) bool { return r.Ended.IsZero() && now.Before(r.Lease.Expires) }

// Deserted reports whether the run is unfinished, and nothing will go on with it. The stack gets time for a few sweeps.
func (r *Run) Deserted(now time.Time) bool {
	if r.Execution != "" {
		now = now.Add(-3 * time.Minute)
	}
	return r.Ended.IsZero() && !r.Held(now)
}

// HeldError says that a live process, or the stack, has a run of the same services.
type HeldError struct{ run *Run }

func (e *HeldError) Unwrap() error { return orchestrator.ErrBusy }
func (e *HeldError) Error() string {
	return "these services are being released by " + e.run.Lease.Process
}

// reopen readies a stopped run to go on, if it is for just what is asked now.
func (f *Fleet) reopen(ctx context.Context, run *Run, request Request) (bool, error) {
	if run == nil || len(run.Members) == 0 || !run.Ended.IsZero() || run.Abort != "" || run.Asked != request.asked() || f.since(run.Saved) > resumableFor {
		return false, nil
	}
	if err := f.open(ctx, run.Members); err != nil {
		return false, err
	}
	asked := map[string]orchestrator.Spec{}
	for _, s := range request.Services {
		asked[s.Name()] = s.Spec
	}
	for _, m := range run.Members {
		if moved, err := f.templateMoved(ctx, m, asked[m.Name()].LaunchTemplate); moved || err != nil {
			return false, err
		}
		m.Spec.Checks, m.Due, m.FailingSince, m.Doubled = asked[m.Name()].Checks, time.Time{}, time.Time{}, false
		if m.State == Skipped || m.State == Unfinished && m.Began.IsZero() {
			m.State, m.Message, m.Ended = Waiting, "", time.Time{} // the policy may have changed
		}
	}
	run.Policy, run.Books, run.Execution = request.Policy, nil, ""
	return true, nil
}

// templateMoved reports whether a template's latest or default version is no longer the member's.
func (f *Fleet) templateMoved(ctx context.Context, m *Member, asked string) (moved bool, err error) {
	name, version, _ := strings.Cut(asked, ":")
	if _, err := strconv.Atoi(version); err == nil || asked == m.Spec.LaunchTemplate {
		return false, nil
	}
	floating := cloud.Latest
	if strings.EqualFold(strings.TrimPrefix(version, "$"), "default") {
		floating = cloud.Default
	}
	err = f.persist(ctx, patienceBefore, func() error {
		template, err := f.sites[m.Place].reads.ForSteps().Templates.Template(ctx, name, floating)
		moved = template.Ref.String() != m.Spec.LaunchTemplate
		return err
	})
	if final(err) {
		return true, nil // for preflight to explain
	}
	return moved, err
}

// begin takes the lease, and stores a new run whole before any of it may count.
func (r *runner) begin(ctx context.Context) error {
	run := r.run
	if run.ID == "" {
		run.ID, run.Started, run.StartedBy = token(), r.Clock.Now(), r.process
	}
	for _, m := range run.Members {
		r.touch(m)
		m.Plan = nil // it has been shown
	}
	err := r.persist(ctx, patienceDuring, func() error {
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
	flying, ground := context.WithCancelCause(ctx)
	defer ground(nil)
	for {
		var done bool
		err := r.persist(flying, patienceDuring, func() (err error) {
			done, err = r.advance(flying)
			return err
		})
		if done {
			r.tellEnding(ctx)
			return r.run.Err()
		}
		if err == nil {
			err = r.Clock.Sleep(flying, tickEvery)
		}
		if err != nil {
			ground(err)
			return r.suspend(flying, err)
		}
	}
}

// suspend hands every lease back, so that the next process can go on at once.
func (r *runner) suspend(ctx context.Context, err error) error {
	r.awaitFlights()
	if errors.Is(err, orchestrator.ErrBusy) {
		return err
	}
	cause := context.Cause(ctx)
	ctx, cancel := r.Clock.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	r.run.Ended = time.Time{}
	_ = r.save(ctx, true) // if it fails, the lease runs out by itself
	return fmt.Errorf("the fleet run is unfinished (%s), with %s. Run the same command again to go on", cause.Error(), r.run.Summary())
}
