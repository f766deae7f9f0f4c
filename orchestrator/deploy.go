package orchestrator

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cutover/cutover/metric"
)

// Deploy releases spec and returns when the release has reached an ending.
// It is always safe to repeat: see the package's errors for the endings. The
// release is nil when none was needed or none began, and unfinished with no
// error when it was left to the Lambda, or at a pause.
func (e *Engine) Deploy(ctx context.Context, spec Spec) (*Release, error) {
	spec, err := e.withGates(spec).prepared()
	if err != nil {
		return nil, err
	}
	h := e.holder(spec.Service, token())
	h.Checks = slices.Concat(h.Checks, spec.Checks)
	h.Hooks = slices.Concat(h.Hooks, spec.Hooks)
	h.Metrics = slices.Concat(h.Metrics, metric.OnlyGiven(spec.Metrics))
	if err := h.checkDetach(ctx, spec); err != nil {
		return nil, err
	}
	if err := h.checkReturn(ctx, spec); err != nil {
		return nil, err
	}
	record, err := h.load(ctx)
	if err == nil {
		err = h.checkLockBeside(ctx, record, spec)
	}
	if err == nil {
		err = h.checkNotDetached(ctx, record, spec)
	}
	if err == nil {
		record, err = h.unheld(ctx, record)
	}
	if err != nil {
		return nil, err
	}
	// stopped is an earlier release that this command could not undo.
	var stopped *Release
	if record.Release.Unfinished() && !record.Release.onlyDeletes() {
		release, answered, err := h.settleEarlier(ctx, record.Release, spec)
		if err != nil || release.moving() {
			return release, err
		}
		if answered {
			return h.finish(release)
		}
		h.say(EventNotice, "%s", summary(release))
		if release.Unfinished() && !release.Ended.Equal(record.Release.Ended) {
			stopped = release
		}
		if record, err = h.loadUnheld(ctx); err != nil {
			return nil, err
		}
		if record.Release.mustEndFirst() {
			return nil, busy(record)
		}
	}
	if err := h.checkHasHooks(spec, HookBefore, HookHealthy); err != nil {
		return nil, err
	}
	h.leaves, h.returns = h.Detach, h.ReturnAtPause
	planned := spec
	release, err := h.planAndRun(ctx, record, &planned, "Deploy "+spec.Service+"?", func() (*Draft, error) {
		draft, err := h.plan(ctx, record, spec)
		if err == nil {
			planned = spec.WithAMIOf(draft.Resolved)
		}
		return draft, err
	})
	if stopped != nil && errors.Is(err, ErrRefused) {
		h.say(EventNotice, "%v", err)
		return h.finish(stopped)
	}
	return release, err
}

// settleEarlier takes an unfinished release to its ending. It reports whether
// that ending is also the answer to spec.
func (h *holder) settleEarlier(ctx context.Context, earlier *Release, spec Spec) (*Release, bool, error) {
	repeat, err := h.compareWith(ctx, earlier, spec)
	if err != nil {
		return nil, false, err
	}
	same := repeat.same
	way, question := back, "Roll it back first?"
	switch {
	case earlier.replaceable() && !same, earlier.replaceable() && spec.Force:
		return earlier, false, nil
	case same:
		way, question = forward, "Go on with it?"
		h.leaves, h.returns = h.Detach, h.ReturnAtPause
		if err := h.checkLeavable(ctx, earlier.Plan); err != nil {
			return nil, false, err
		}
	case earlier.committed():
		question = "Finish it first?"
	case earlier.HandOver == DetachAfterTraffic && earlier.moving():
		way, question = asItWas, "Finish it first?" // its deploy has returned 0
	}
	if err := h.confirm(ctx, describeUnfinished(earlier)+" "+repeat.reason()+question); err != nil {
		return nil, false, err
	}
	if len(repeat.lacking) > 0 {
		h.say(EventNotice, "%s began without this command's %s, so it is ended first",
			earlier.label(), strings.Join(repeat.lacking, ", "))
	}
	if same && len(repeat.overruled) > 0 {
		h.say(EventNotice, "%s goes on with its own %s: to change that, abort it and deploy again",
			earlier.label(), strings.Join(repeat.overruled, ", "))
	}
	if !same {
		h.earlier = earlier.Number
	}
	how := takeUp{way: way, abortReason: "replaced by a different release, from " + h.process}
	release, err := h.pickUp(ctx, earlier, how)
	switch {
	case err != nil, h.interrupted():
		return release, true, err
	case !same:
		return release, release.mustEndFirst(), nil
	default:
		// An earlier abort, or a lost green, is no verdict on the version asked for.
		wasAborted := earlier.Aborted && earlier.ForwardFrom == ""
		unjudged := release.Inconclusive || wasAborted
		return release, release.State != StateRolledBack || !unjudged, nil
	}
}
