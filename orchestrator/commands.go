package orchestrator

import (
	"context"
	"reflect"
	"slices"
	"time"
)

var errInterrupted = Refuse("interrupted; nothing was changed")

// Deploy releases spec and returns when the release has reached an ending.
// It is always safe to repeat: see the package's errors for the endings. The
// release is nil when none was needed or none began, and unfinished with no
// error when it was left to the stack.
func (e *Engine) Deploy(ctx context.Context, spec Spec) (*Release, error) {
	spec, err := spec.prepared()
	if err != nil {
		return nil, err
	}
	h := e.holder(spec.Service, token())
	h.Checks = slices.Concat(h.Checks, spec.Checks)
	if err := h.checkDetach(ctx, spec); err != nil {
		return nil, err
	}
	record, err := h.load(ctx)
	if err == nil {
		err = h.checkNotDetached(ctx, record, spec)
	}
	if err == nil {
		record, err = h.unheld(ctx, record)
	}
	if err != nil {
		return nil, err
	}
	if record.Release.Unfinished() && !record.Release.onlyDeletes() {
		release, answered, err := h.settleEarlier(ctx, record.Release, spec)
		if err != nil || release.moving() {
			return release, err
		}
		if answered {
			return h.finish(release)
		}
		h.say(EventNotice, "%s", summary(release))
		if record, err = h.loadUnheld(ctx); err != nil {
			return nil, err
		}
		if record.Release.Unfinished() && !record.Release.replaceable() {
			return nil, busy(record)
		}
	}
	h.leaves = h.Detach
	return h.planAndRun(ctx, record, &spec, "Deploy "+spec.Service+"?", func() (*Draft, error) {
		return h.Playbook.Plan(ctx, record, spec, h.Clock)
	})
}

// settleEarlier takes an unfinished release to its ending. It reports whether
// that ending is also the answer to spec.
func (h *holder) settleEarlier(ctx context.Context, earlier *Release, spec Spec) (*Release, bool, error) {
	same, err := read(ctx, h, func() (bool, error) { return h.Playbook.Same(ctx, earlier, spec, h.Clock) })
	if err != nil {
		return nil, false, err
	}
	way, question := back, "Roll it back first?"
	switch {
	case earlier.replaceable() && (!same || spec.Force):
		return earlier, false, nil
	case same:
		way, question, h.leaves = forward, "Go on with it?", h.Detach
	case earlier.committed():
		question = "Finish it first?"
	case earlier.HandOver == DetachAfterTraffic && earlier.moving():
		way, question = asItWas, "Finish it first?" // its deploy has returned 0
	}
	if err := h.confirm(ctx, describeUnfinished(earlier)+" "+question); err != nil {
		return nil, false, err
	}
	release, err := h.pickUp(ctx, earlier, way, "replaced by a different release, from "+h.process, false)
	switch {
	case err != nil, h.interrupted():
		return release, true, err
	case !same:
		return release, release.Unfinished() && !release.replaceable(), nil
	default:
		// An earlier abort, or a lost green, is no verdict on the version asked for.
		unjudged := release.Inconclusive || earlier.Aborted && earlier.ForwardFrom == ""
		return release, release.State != StateRolledBack || !unjudged, nil
	}
}

// Resume takes a service's unfinished release to an ending, with the settings
// that it began with. With none unfinished, it reports the latest ending.
func (e *Engine) Resume(ctx context.Context, service string) (*Release, error) {
	h := e.holder(service, token())
	record, err := h.loadUnheld(ctx)
	if err != nil {
		return nil, err
	}
	return h.resume(ctx, record)
}

func (h *holder) resume(ctx context.Context, record *Record) (release *Release, err error) {
	release = record.Release
	switch {
	case release == nil:
		return nil, noReleases(h.service)
	case !release.Unfinished():
		h.number = release.Number
		h.say(EventNotice, "nothing to resume: %s has ended", release.label())
		if err := h.checkStillServing(ctx, record); err != nil {
			return release, err
		}
		return h.finish(release)
	}
	if !release.Undoing && !release.committed() && h.lacksCheck(release.Spec) {
		h.say(EventNotice, "%s has a check that this process was not given, and is rolled back if that is still to pass: give the same --check", release.label())
	}
	if err := h.confirm(ctx, describeUnfinished(release)+" Go on with it?"); err != nil {
		return nil, err
	}
	if release, err = h.pickUp(ctx, release, asItWas, "", false); err != nil {
		return release, err
	}
	return h.finish(release)
}

// checkStillServing keeps an old success from being reported as a present one.
func (h *holder) checkStillServing(ctx context.Context, record *Record) error {
	release := record.Release
	if release.State != StateSucceeded || release.Plan.Kind == KindDestroy || release.Plan.Reason != "" {
		return nil
	}
	snapshot, err := read(ctx, h, func() (*Snapshot, error) { return h.Playbook.Inspect(ctx, record) })
	if err != nil {
		return err
	}
	for _, group := range snapshot.Groups {
		if group.Name == release.Plan.Green && (group.Healthy > 0 || group.Desired == 0) {
			return nil
		}
	}
	return judge(ErrNeedsPerson, "%s went live, but %s has no healthy instance now: see `cutover status %s`, and replace it with `cutover deploy %s`",
		release.label(), release.Plan.Green, h.service, h.service)
}

// Abort rolls back a service's unfinished release and waits for the ending. A
// live holder does the work; if there is none, Abort does.
func (e *Engine) Abort(ctx context.Context, service string) (*Release, error) {
	h := e.holder(service, token())
	record, err := h.loadReleased(ctx)
	if err != nil {
		return nil, err
	}
	release := record.Release
	switch {
	case release.Unfinished() && !release.abortable():
		return release, Refuse("%s is past the point of no return: let it finish, or finish it with `cutover resume %s`", release.label(), service)
	case release.Unfinished():
		if err := h.confirm(ctx, describeUnfinished(release)+" Roll it back?"); err != nil {
			return nil, err
		}
		if release, err = h.pickUp(ctx, release, back, "aborted from "+h.process, true); err != nil {
			return release, err
		}
	}
	h.number = release.Number
	if release.State != StateRolledBack && !release.Unfinished() {
		return release, Refuse("nothing to abort: %s has gone past the point of no return; to go back, use `cutover rollback %s`", release.label(), service)
	}
	if _, err := h.finish(release); release.State != StateRolledBack {
		return release, err
	}
	return release, nil
}

// Destroy drains and deletes every group and template that a service owns,
// those of an unfinished release included. Its history stays.
func (e *Engine) Destroy(ctx context.Context, service string) (*Release, error) {
	h := e.holder(service, token())
	record, err := h.loadUnheld(ctx)
	if err != nil {
		return nil, err
	}
	spec := NewSpec(service)
	if last := record.Release; last != nil {
		spec.Lease, spec.Settle = last.Spec.Lease, last.Spec.Settle
	}
	return h.planAndRun(ctx, record, &spec, "Destroy "+service+"? It will stop serving.", func() (*Draft, error) {
		return h.Playbook.PlanDestroy(ctx, record, h.Clock)
	})
}

// freshPlan is how long a plan may wait for its answer before it is made again.
const freshPlan = 5 * time.Second

// planAndRun reads spec only after plan, which may fill it in.
func (h *holder) planAndRun(ctx context.Context, record *Record, spec *Spec, question string, plan func() (*Draft, error)) (*Release, error) {
	var agreed *Plan
	for {
		draft, err := read(ctx, h, plan)
		if err != nil {
			return nil, err
		}
		if len(draft.Plan.Steps) == 0 {
			for _, warning := range draft.Plan.Warnings {
				h.say(EventNotice, "%s", warning)
			}
			h.emit(Event{Type: EventFinished, State: StateSucceeded, Group: draft.Plan.Blue, Message: nothingToDo(h.service, draft.Plan)})
			return nil, nil
		}
		if !reflect.DeepEqual(agreed, &draft.Plan) {
			h.announcePlan(draft)
			asked := h.Clock.Now()
			if err := h.confirm(ctx, question); err != nil {
				return nil, err
			}
			if agreed = &draft.Plan; h.since(asked) > freshPlan {
				continue
			}
		}
		release, err := h.begin(ctx, record, *spec, draft)
		if err != nil || release.moving() {
			return release, err
		}
		return h.finish(release)
	}
}

func (h *holder) announcePlan(draft *Draft) {
	h.number = draft.Number
	h.emit(Event{Type: EventPlan, Plan: &draft.Plan, Message: planTitle(h.service, draft)})
}

func (h *holder) confirm(ctx context.Context, question string) error {
	if h.Confirm != nil && !h.interrupted() {
		if err := h.Confirm(ctx, question); err != nil {
			return Refuse("%w", err)
		}
	}
	if h.interrupted() {
		return errInterrupted
	}
	return nil
}

// finish reports an ending, as an event and as the command's result.
func (h *holder) finish(release *Release) (*Release, error) {
	event := finished(release)
	message := event.Message
	h.emit(event)
	switch release.State {
	case StateRolledBack:
		return release, judge(ErrRolledBack, "%s", message)
	case StateNeedsPerson:
		return release, judge(ErrNeedsPerson, "%s", message)
	default:
		return release, nil
	}
}

// Ending is the release's last event, for a program that calls Advance itself.
func (r *Release) Ending(now time.Time) Event {
	event := finished(r)
	event.Time, event.Service, event.Release = now, r.Spec.Service, r.Number
	return event
}

func finished(release *Release) Event {
	return Event{Type: EventFinished, State: release.State, Advice: release.Advice, Evidence: release.Evidence, Message: summary(release)}
}
