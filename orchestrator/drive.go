package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cutover/cutover/internal/retry"
)

// withRelease calls act on a fresh copy of the record, as long as the record
// is still about this release.
func (h *holder) withRelease(ctx context.Context, release *Release, act func(*Record) error) error {
	return h.retry(ctx, timeoutDuringRelease, func() error {
		record, err := h.Store.Load(ctx, h.service)
		switch {
		case err != nil:
			return err
		case record.Release == nil:
			return recordDeleted(release)
		case record.Release.ID != release.ID:
			return judge(ErrBusy, "another process finished %s and began the next: see `cutover history %s`",
				release.label(), h.service)
		}
		return act(record)
	})
}

// drive advances a release to an ending. With follow, it stands by while
// another process holds the lease, instead of giving way.
func (h *holder) drive(ctx context.Context, release *Release, follow bool) (*Release, error) {
	h.number = release.Number
	defer h.flush()
	defer h.stopChecks()
	defer h.stopHook()
	for {
		var tick Tick
		var seen *Record
		err := h.withRelease(ctx, release, func(record *Record) (err error) {
			if h.interrupted() && !h.abortSent {
				if err := h.requestAbort(ctx, record, "interrupted on "+h.process); err != nil {
					return err
				}
				h.abortSent = true
				h.say(EventNotice,
					"interrupted; a second Ctrl-C stops at once and leaves the release for `cutover resume %s`",
					h.service)
			}
			seen = record
			tick, err = h.advance(ctx, record)
			heldByLambda := record.Lease.Stack && !h.inLambda()
			if standBy := follow || heldByLambda; standBy && errors.Is(err, ErrBusy) {
				h.sayOnce(
					EventWaiting,
					fmt.Sprintf("%s is running the release; waiting for it to act, or for its lease to expire",
						record.Lease.Process),
				)
				tick.After, err = time.Second, nil
				if heldByLambda {
					var comesHere bool
					comesHere, err = h.claimFromLambda(ctx, record)
					tick.heldElsewhere = !comesHere
				}
			}
			return err
		})
		if err == nil {
			if release = tick.Release; tick.Done {
				return release, nil
			}
			if h.returns && h.awaitsApproval(seen, tick) {
				h.returnAtPause(ctx, release, seen.Lease)
				return release, nil
			}
			if h.timeToLeave(tick) && h.leave(ctx, release) {
				return release, nil
			}
			if h.stopAt != nil && h.stopAt(tick) {
				h.handBack(ctx, release.FailingSince.IsZero())
				return release, nil
			}
			h.reportUndelivered(h.outbox.Failures())
			err = h.wait(ctx, tick.After)
		}
		if err != nil {
			return release, h.suspend(ctx, release, err)
		}
	}
}

func (h *holder) suspend(ctx context.Context, release *Release, err error) error {
	if isVerdict(err) {
		return err
	}
	if _, passed := errors.AsType[*PassedOn](err); passed {
		h.passOn(ctx)
		return err
	}
	h.handBack(ctx, false)
	if retry.Halts(err) {
		return fmt.Errorf("%s is unfinished, %s: %w\nThen go on with `cutover resume %s`, from any machine. "+
			"Until then the traffic stays where it is, and only an installed Lambda watches the release",
			release.label(), release.Position(), err, h.service)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("%s is unfinished, %s (%w): go on with `cutover resume %s`", release.label(),
		release.Position(), err, h.service)
}

func (h *holder) requestAbort(ctx context.Context, record *Record, reason string) error {
	if !record.Release.moving() || record.Release.Undoing || record.Request.is(actionAbort) {
		return nil
	}
	record.Request = &Request{Action: actionAbort, Reason: reason, Actor: h.actor(ctx)}
	return h.Store.Save(ctx, record)
}

// begin stores a new release on top of the record that it was planned from, which was asRead apart from its locks.
func (h *holder) begin(ctx context.Context, record *Record, asRead []byte, spec Spec, draft *Draft) (*Release, error) {
	release := &Release{
		Number: draft.Number, ID: fmt.Sprintf("v%03d-%s", draft.Number, token()),
		Proposal: h.proposal, Spec: spec, Plan: draft.Plan, Work: draft.Work, State: StateRunning, StartedBy: h.process,
		Runs: draft.Runs,
	}
	previous := record.Release
	if draft.Plan.Kind == KindRetire {
		release.Follows = releaseID(record)
	} else {
		release.Actor = h.actor(ctx)
	}
	if h.Approval != nil && draft.Plan.Kind == KindDeploy {
		release.Decisions = []Decision{*h.Approval}
	}
	if previous.Unfinished() {
		previous.State, previous.Ended, previous.Advice = StateAbandoned, h.Clock.Now(), nil
		release.TakenOver = h.Clock.Now()
	}
	if err := h.checkLock(record, draft.Plan); err != nil {
		return nil, err
	}
	if draft.Plan.Kind == KindDestroy {
		record.expireFailed(h.Clock.Now())
	}
	record.Release, record.Live, record.Request = release, draft.Live, nil
	record.Format = record.FormatNeeded()
	err := h.retry(ctx, timeoutDuringRelease, func() error {
		if previous != nil {
			if err := h.Store.Archive(ctx, previous); err != nil {
				return err
			}
		}
		release.Started = h.Clock.Now()
		record.passLockLogOn()
		h.renew(record)
		err := h.Store.Save(ctx, record)
		if !errors.Is(err, ErrConflict) {
			return err
		}
		// An earlier try may have landed with its reply lost.
		stored, err := h.Store.Load(ctx, h.service)
		if landed := err == nil && stored.Release != nil && stored.Release.ID == release.ID; landed || err != nil {
			return err
		}
		if err := h.checkLock(stored, draft.Plan); err != nil {
			return err
		}
		if record.catchUpWithLocks(stored, asRead) {
			return ErrConflict // to try again
		}
		return judge(ErrBusy,
			"another process changed %s while this one was planning: see `cutover status %s`, then run this again",
			h.service, h.service)
	})
	if retry.Permanent(err) {
		err = Refuse("%w", err)
	}
	if err != nil {
		return nil, err
	}
	h.number = release.Number
	started := Event{Type: EventStarted, Plan: &release.Plan, Actor: release.Actor, Message: "began " + release.label()}
	h.emit(started)
	h.notify(ctx, release, started)
	h.emit(Event{Type: EventStep, Step: release.StepName(), Message: release.Plan.Steps[0].Intent})
	return h.drive(ctx, release, false)
}

// direction is which way a command wants an unfinished release to go.
type direction int

const (
	asItWas direction = iota
	forward
	back
)

// takeUp is how a command goes on with a release that it did not begin.
type takeUp struct {
	way direction
	// abortReason and revert go into the Request, if the way is back.
	abortReason string
	revert      bool
	// follow has it stand by while another process holds the lease.
	follow bool
}

// pickUp drives a release that some earlier command began.
func (h *holder) pickUp(ctx context.Context, release *Release, how takeUp) (*Release, error) {
	err := h.withRelease(ctx, release, func(record *Record) error {
		if h.lockedOut(record) && !how.follow && !record.Lease.Stack {
			return busy(record)
		}
		stored := record.Release
		stopped := stored.Unfinished() && !stored.moving()
		if stopped {
			stored.reopen(h.Clock.Now(), how.way == forward)
			// Whoever advances it next takes the lease, as after a crash.
			record.Lease = Lease{}
		}
		canAbort := stored.moving() && !stored.Undoing && stored.abortable()
		abort := how.way == back && canAbort
		if abort {
			record.Request = &Request{Action: actionAbort, Reason: how.abortReason, Revert: how.revert}
			record.Request.Actor = h.actor(ctx)
		}
		if !stopped && !abort {
			return nil
		}
		return h.Store.Save(ctx, record)
	})
	if err != nil {
		return release, err
	}
	return h.drive(ctx, release, how.follow)
}
