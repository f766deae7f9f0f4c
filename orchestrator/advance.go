package orchestrator

import (
	"cmp"
	"context"
	"time"

	"github.com/cutover/cutover/internal/retry"
)

// Tick is the result of one Advance.
type Tick struct {
	// Release is nil when the service has never had one.
	Release *Release
	// Done means that the release has reached an ending.
	Done bool
	// After is how long to wait before the next Advance.
	After time.Duration

	heldElsewhere, moved, watching bool
}

// Advance loads a service's record, does one bounded piece of its release,
// saves, and says when to call again. It never sleeps. It returns ErrBusy
// while another process holds the lease. After any other error, call it again.
// It runs no check and no hook, so a release that must pass one is rolled back.
// Calls for one service on one Engine must not overlap.
func (e *Engine) Advance(ctx context.Context, service string) (Tick, error) {
	record, err := e.config.Store.Load(ctx, service)
	if err != nil {
		return Tick{}, err
	}
	h := e.holder(service, e.owner)
	h.Checks, h.Hooks = nil, nil // one would outlast the call
	defer h.flush()
	return h.advance(ctx, record)
}

func (h *holder) advance(ctx context.Context, record *Record) (Tick, error) {
	release := record.Release
	if !release.moving() {
		return Tick{Release: release, Done: true}, nil
	}
	if h.lockedOut(record) {
		return Tick{Release: release, heldElsewhere: true}, busy(record)
	}
	if err := h.checkSteps(release); err != nil {
		return Tick{Release: release}, err
	}
	if err := h.checkAdmitted(ctx, record); err != nil {
		return Tick{Release: release}, err
	}
	h.number = release.Number
	if h.inLambda() && record.Lease.Owner == h.owner && record.Request.is(actionYield) {
		return Tick{Release: release, heldElsewhere: true}, h.yield(ctx, record)
	}
	if h.AbortReason != nil && record.AskToAbort(h.AbortReason()) && h.AbortedBy != nil {
		record.Request.Actor = h.AbortedBy()
	}
	if record.Lease.Owner == h.owner && !release.Undoing {
		if err := h.endFailedInstances(ctx, record, false); err != nil {
			return Tick{Release: release}, err
		}
	}
	run := h.newRun(record)
	if record.Request.is(actionYield) {
		record.Request = nil // whoever it was meant for has gone
	}
	var progress Progress
	var halt error
	switch {
	case record.Lease.Owner != h.owner:
		run.takeOver()
	case record.Request != nil:
		run.obey()
	default:
		progress, halt = run.work(ctx)
	}
	if err := cmp.Or(ctx.Err(), halt); err != nil {
		return Tick{Release: release}, err
	}
	if err := run.save(ctx); err != nil {
		return Tick{Release: release}, err
	}
	return Tick{
		Release: release, Done: !release.moving(), After: min(progress.After, release.Spec.Lease/2),
		moved: progress.Moved, watching: progress.Watching,
	}, nil
}

// checkSteps refuses a release that a newer build planned.
func (h *holder) checkSteps(release *Release) error {
	for _, planned := range release.Plan.Steps {
		if _, known := h.Playbook.Step(planned.Name); !known {
			return Refuse(
				"%s has the step %q, which this build does not know: go on with the build that began it, or a newer one",
				release.label(),
				planned.Name,
			)
		}
	}
	if release.StepName() == "" {
		return Refuse(
			"the record of %s is damaged: it stands at step %d of %d; restore it, or delete it and deploy again",
			release.label(), release.Step+1, len(release.Plan.Steps))
	}
	return nil
}

// work calls the current step, or its undo, once. It returns only an error that halts the command.
func (r *Run) work(ctx context.Context) (Progress, error) {
	step, _ := r.holder.Playbook.Step(r.Release.StepName())
	act := step.Do
	if r.Release.Undoing {
		act = step.Undo
	}
	if act == nil {
		r.stepBack()
		return Progress{}, nil
	}
	r.holder.ranStep = true
	progress, err := act(ctx, r)
	if r.saveErr != nil || ctx.Err() != nil {
		return Progress{}, nil
	}
	if err == nil && progress.Done && r.observationIsOld() {
		err = errOldObservation
	}
	if retry.Halts(err) {
		return Progress{}, err
	}
	if err != nil {
		return Progress{After: r.handle(err)}, nil
	}
	r.Release.FailingSince, r.holder.lastRetry = time.Time{}, ""
	switch {
	case !progress.Done:
		return progress, nil
	case r.Release.Undoing:
		r.stepBack()
	case progress.Repeat != "":
		r.repeatFrom(progress.Repeat)
	default:
		r.stepForward()
	}
	return Progress{}, nil
}

func (r *Run) handle(err error) time.Duration {
	f := failure{err: err, canRollBack: !r.Release.Undoing && !r.Release.committed(), inLambda: r.holder.inLambda()}
	if !r.Release.FailingSince.IsZero() {
		f.failingFor = r.holder.since(r.Release.FailingSince)
	}
	switch classify(f) {
	case rollBack:
		r.turnBack(err.Error())
	case askPerson:
		r.stop(err)
	case tryAgain:
		if r.Release.FailingSince.IsZero() {
			r.Release.FailingSince = r.Now()
		}
		r.holder.sayOnce(EventRetry, err.Error())
		return backoff(f.failingFor)
	}
	return 0
}
