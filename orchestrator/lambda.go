package orchestrator

import (
	"context"
	"time"

	"github.com/cutover/cutover/internal/retry"
)

// This file has the passing of a release between a command and the Lambda.

// Stack runs releases that no process attends.
type Stack interface {
	// Check returns ErrRefused if there is none.
	Check(ctx context.Context) error
	// Start has it call Advance until the service's release ends.
	Start(ctx context.Context, service string) error
}

// InPlaceStack is a Stack that may release only some groups in place. Any other may release them all.
type InPlaceStack interface {
	// Admits returns ErrRefused if it may not change one of the groups.
	Admits(ctx context.Context, groups ...string) error
}

const (
	actionYield = "yield"
	// yieldFor is how long the Lambda stays away for the command that it gave way to.
	yieldFor = 30 * time.Second
)

func (r *Request) is(action string) bool { return r != nil && r.Action == action }

// checkDetach refuses, before any change, a release that could not be left as asked.
func (h *holder) checkDetach(ctx context.Context, spec Spec) error {
	switch {
	case h.Detach == "":
		return nil
	case h.Detach != DetachAtOnce && h.Detach != DetachAfterTraffic:
		return Refuse("--detach is %q: give it no value, or %s", h.Detach, DetachAfterTraffic)
	case h.Detach == DetachAtOnce && len(spec.GateNames) > 0:
		return Refuse("the Lambda does not have the gate %q: detach after the traffic has moved instead",
			spec.GateNames[0])
	case h.Detach == DetachAtOnce && len(spec.CheckIDs) > 0:
		return Refuse("the Lambda never runs a --check: leave that out, or give --detach=%s", DetachAfterTraffic)
	case h.Detach == DetachAtOnce && len(spec.HookIDs) > 0:
		return Refuse("the Lambda never runs a --hook: leave that out, or give --detach=%s", DetachAfterTraffic)
	case len(spec.HooksAt(HookLive)) > 0:
		return Refuse("the Lambda would end the release, and never runs its live hook: leave out that, or --detach")
	case h.Stack == nil:
		return Refuse("there is no Lambda to detach to: set Config.Stack")
	}
	if err := spec.CheckMetricsForLambda(); err != nil && h.Detach == DetachAtOnce {
		return err
	}
	return h.retry(ctx, timeoutBeforeRelease, func() error {
		if err := h.Stack.Check(ctx); err != nil {
			return err
		}
		if stack, mayBeOld := h.Stack.(FailureStack); mayBeOld && spec.KeepFailed > 0 {
			if err := stack.KeepsFailed(ctx); err != nil {
				return err
			}
		}
		return h.checkStackReads(ctx, spec)
	})
}

// admits is nil unless the Lambda may not change the group.
func (h *holder) admits(ctx context.Context, group string) error {
	if stack, limited := h.Stack.(InPlaceStack); limited {
		return stack.Admits(ctx, group)
	}
	return nil
}

// checkLeavable is the part of checkDetach that needs the plan.
func (h *holder) checkLeavable(ctx context.Context, plan Plan) error {
	if h.leaves == "" || !plan.InPlace {
		return nil
	}
	return h.retry(ctx, timeoutBeforeRelease, func() error { return h.admits(ctx, plan.Blue) })
}

// checkAdmitted keeps the Lambda off a group that is released in place, unless it may change it.
func (h *holder) checkAdmitted(ctx context.Context, record *Record) error {
	switch release := record.Release; {
	case !h.inLambda():
		return nil
	case release.Unfinished() && release.Plan.InPlace:
		return h.admits(ctx, release.Plan.Blue)
	case !release.Unfinished() && record.InPlace():
		return h.admits(ctx, record.Live.Group)
	}
	return nil
}

func (h *holder) timeToLeave(tick Tick) bool {
	release := tick.Release
	switch {
	case release.Undoing, h.interrupted(), tick.heldElsewhere, !release.FailingSince.IsZero():
		return false
	case h.leaves == DetachAtOnce:
		return release.Step >= release.Plan.Attended
	default:
		return h.leaves == DetachAfterTraffic && tick.moved
	}
}

// leave reports whether the Lambda has the release now. If not, this process goes on with it.
func (h *holder) leave(ctx context.Context, release *Release) bool {
	moment := h.leaves
	h.leaves = ""
	err := h.withRelease(ctx, release, func(record *Record) error {
		if record.Lease.Owner != h.owner || record.Lease.Quiet {
			return nil // an earlier try has landed
		}
		record.Release.HandOver, record.Release.Detached = moment, h.Clock.Now()
		record.Lease.Expires, record.Lease.Quiet = h.Clock.Now(), true
		return h.Store.Save(ctx, record)
	})
	if err == nil {
		err = h.Stack.Start(ctx, h.service)
	}
	if err != nil {
		h.say(EventNotice, "%v; going on with the release here", err)
		return false
	}
	release.HandOver, release.Detached = moment, h.Clock.Now()
	message := "the Lambda goes on with " + release.label() + ", which may yet fail"
	if moment == DetachAfterTraffic {
		message = release.Plan.Green + " serves " + release.Plan.Version + ", and the Lambda goes on with what is left of " + release.label()
	}
	h.emit(Event{Type: EventDetached, State: release.State, Step: release.StepName(), Message: message,
		Advice: []Advice{{To: "see it to its end", Command: "cutover status " + h.service + " --follow"}}})
	return true
}

// yield gives the lease up for a command that has asked for it.
func (h *holder) yield(ctx context.Context, record *Record) error {
	record.Request = nil
	record.Lease = Lease{Expires: h.Clock.Now(), Quiet: record.Release.FailingSince.IsZero(), Yielded: true}
	if err := h.Store.Save(ctx, record); err != nil {
		return err
	}
	return judge(ErrBusy, "a command has taken %s over", record.Release.label())
}

// takeFromLambda asks the Lambda to give way, and returns the record once nobody holds it.
func (h *holder) takeFromLambda(ctx context.Context, record *Record) (*Record, error) {
	h.say(EventWaiting, "%s is being run by the Lambda; asking it to give way", record.Release.label())
	for until := h.Clock.Now().Add(time.Minute); record.Release.moving() && h.lockedOut(record); {
		if !record.Lease.Stack || h.Clock.Now().After(until) {
			return nil, busy(record)
		}
		if h.interrupted() {
			return nil, Refuse("interrupted; the Lambda goes on with %s: see `cutover status %s`",
				record.Release.label(), h.service)
		}
		if record.Request == nil {
			record.Request = &Request{Action: actionYield, Reason: "asked from " + h.process}
			if err := h.Store.Save(ctx, record); retry.Permanent(err) {
				return nil, Refuse("%w", err)
			}
		}
		err := h.wait(ctx, 500*time.Millisecond)
		if err == nil {
			record, err = h.load(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	return record, nil
}

// checkNotDetached keeps a different release from undoing one that was left to the Lambda on purpose.
func (h *holder) checkNotDetached(ctx context.Context, record *Record, spec Spec) error {
	release := record.Release
	leftToLambda := release.moving() && release.HandOver == DetachAtOnce
	if !leftToLambda || release.Undoing || !release.abortable() {
		return nil
	}
	if !h.lockedOut(record) && h.since(record.Lease.Expires) > 2*time.Minute {
		return nil // the Lambda has had two sweeps in which to take it
	}
	repeat, err := h.compareWith(ctx, release, spec)
	if err != nil || repeat.same {
		return err
	}
	return judge(ErrBusy,
		"%s was left to the Lambda: wait for it with `cutover status %s --follow`, or stop it with `cutover abort %s`",
		release.label(), h.service, h.service)
}
