package orchestrator

import (
	"context"
	"reflect"
	"slices"
	"time"
)

// This file has what the commands share: planning, asking and ending.

var errInterrupted = Refuse("interrupted; nothing was changed")

// freshPlan is how long a plan may wait for its answer before it is made again.
const freshPlan = 5 * time.Second

// planAndRun reads spec only after plan, which may fill it in.
func (h *holder) planAndRun(
	ctx context.Context,
	record *Record,
	spec *Spec,
	question string,
	plan func() (*Draft, error),
) (*Release, error) {
	var agreed *Plan
	asRead := record.apartFromLocks()
	for {
		draft, err := read(ctx, h, plan)
		if err != nil {
			return nil, err
		}
		if len(draft.Plan.Steps) == 0 {
			h.number = 0 // a pipeline would take any number for that of a release of its own
			if record.Failed != nil && draft.Plan.Kind == KindDestroy {
				return nil, h.destroyOnlyFailed(ctx, record)
			}
			if draft.Plan.Kind != KindRetire { // a sweep has just done it
				_ = h.endFailedBetweenReleases(ctx, record) // whoever has changed the record goes on with it
			}
			for _, warning := range draft.Plan.Warnings {
				h.say(EventNotice, "%s", warning)
			}
			h.emit(
				Event{
					Type:    EventFinished,
					State:   StateSucceeded,
					Group:   draft.Plan.Blue,
					Message: nothingToDo(h.service, draft.Plan),
				},
			)
			return nil, nil
		}
		h.warnOfSessionEnd(*spec, &draft.Plan)
		if !reflect.DeepEqual(agreed, &draft.Plan) {
			if err := h.checkLeavable(ctx, draft.Plan); err != nil {
				return nil, err
			}
			h.announcePlan(draft)
			asked := h.Clock.Now()
			if err := h.confirm(ctx, question); err != nil {
				return nil, err
			}
			if agreed = &draft.Plan; h.since(asked) > freshPlan {
				continue
			}
		}
		release, err := h.begin(ctx, record, asRead, *spec, draft)
		if err != nil || release.moving() {
			return release, err
		}
		if record.Failed != nil && draft.Plan.Kind == KindDestroy && release.State == StateSucceeded {
			if err := h.destroyFailedInstances(ctx); err != nil {
				return release, err
			}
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
	advice := release.Advice
	if kept := release.FailedInstance; kept != nil {
		advice = slices.Concat(advice, []Advice{kept.Session()})
	}
	return Event{
		Type:     EventFinished,
		State:    release.State,
		Advice:   advice,
		Evidence: release.Evidence,
		Message:  summary(release),
		Actor:    release.Actor,
		Decision: release.abort(),
	}
}
