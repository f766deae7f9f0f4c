package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/internal/retry"
)

// This file terminates the failed instances whose time is up. That is no release of
// its own, so it also happens during a long pause, and while a release needs a person.

// How long an instance that could not be terminated is left, unless a person's command asks.
const (
	failedRetry  = time.Minute
	refusedRetry = time.Hour
)

// errNotYet is for an instance that is neither cutover's to terminate yet, nor someone else's.
var errNotYet = errors.New("AWS does not yet show it outside its group")

// endFailedInstances needs the lease, or a record whose release is not moving. What it cannot
// terminate stays in the record with its Trouble, so the only errors are those of the Store.
func (h *holder) endFailedInstances(ctx context.Context, record *Record, insist bool) error {
	for _, instance := range record.Failed.List() {
		now := h.Clock.Now()
		if now.Before(instance.Until) || now.Before(instance.RetryAt) && !insist {
			continue
		}
		fate, trouble := h.fateOf(ctx, instance)
		switch {
		case trouble != nil:
		case fate == FateUnsure:
			trouble = errNotYet
		case fate == FateKept:
			h.renew(record)
			if err := h.Store.Save(ctx, record); err != nil {
				return err
			}
			trouble = h.terminate(ctx, record, instance, now)
		}
		if err := h.noteEnd(ctx, record, instance, fate, trouble); err != nil {
			return err
		}
	}
	return nil
}

func (h *holder) terminate(ctx context.Context, record *Record, instance FailedInstance, observed time.Time) error {
	if h.since(observed) > oldestObservation {
		return errOldObservation
	}
	ctx, cancel := h.Clock.WithTimeout(ctx, min(fateWithin, h.writeBudget(record)))
	defer cancel()
	return h.Playbook.(FailureKeeper).Terminate(ctx, instance)
}

// noteEnd saves what has become of the instance, and then says so.
func (h *holder) noteEnd(ctx context.Context, record *Record, instance FailedInstance, fate Fate, trouble error) error {
	event := Event{Type: EventNotice, Message: instance.label() + endings[fate]}
	isNewRefusal := retry.Permanent(trouble) && instance.Trouble == ""
	if trouble == nil {
		record.forgetFailed(instance.ID)
	} else {
		instance.RetryAt = h.Clock.Now().Add(failedRetry)
		if retry.Permanent(trouble) {
			instance.Trouble, instance.RetryAt = trouble.Error(), h.Clock.Now().Add(refusedRetry)
		}
		record.keepFailed(instance)
		event.Message = fmt.Sprintf("Warning: %s stays past its time: %v", instance.label(), trouble)
	}
	if !record.Release.moving() {
		record.Lease.Expires = h.Clock.Now()
	}
	if err := h.Store.Save(ctx, record); err != nil {
		return err
	}
	if trouble == nil && fate == FateKept {
		event.Type = EventChange
	}
	if h.emit(event); isNewRefusal {
		h.notify(ctx, record.Release, event)
	}
	return nil
}

var endings = map[Fate]string{
	FateKept:     " is no longer kept, and was terminated",
	FateGone:     " has already been terminated",
	FateInGroup:  " is in an Auto Scaling group, so it is left alone",
	FateUntagged: " no longer has cutover's tag, so it is left alone",
}

// endFailedBetweenReleases is for a command or a sweep that does not hold the lease.
func (h *holder) endFailedBetweenReleases(ctx context.Context, record *Record) error {
	if record.Release.moving() {
		return nil // whoever runs it does that
	}
	defer h.flush()
	return h.endFailedInstances(ctx, record, !h.inLambda())
}

// expireFailed has the time of each failed instance be up.
func (r *Record) expireFailed(now time.Time) {
	for _, instance := range r.Failed.List() {
		if instance.RetryAt = (time.Time{}); now.Before(instance.Until) {
			instance.Until = now
		}
		r.keepFailed(instance)
	}
}

// destroyFailedInstances is the end of a destroy, which is not done while one of them is left.
func (h *holder) destroyFailedInstances(ctx context.Context) error {
	return h.retry(ctx, timeoutDuringRelease, func() error {
		record, err := h.Store.Load(ctx, h.service)
		if err != nil || record.Release.moving() {
			return err
		}
		record.expireFailed(h.Clock.Now())
		if err := h.endFailedBetweenReleases(ctx, record); err != nil || record.Failed == nil {
			return err
		}
		left := record.Failed.List()
		if i := slices.IndexFunc(left, func(i FailedInstance) bool { return i.Trouble != "" }); i >= 0 {
			return judge(ErrNeedsPerson, "%s is left: %s\nOnce that is mended, run `cutover destroy %s` again",
				left[i].label(), left[i].Trouble, h.service)
		}
		return fmt.Errorf("%s is not terminated yet", left[0].label())
	})
}

// destroyOnlyFailed is the destroy of a service that has nothing else.
func (h *holder) destroyOnlyFailed(ctx context.Context, record *Record) error {
	question := fmt.Sprintf("All that %s has left is %s. Terminate that?", h.service, record.Failed.label())
	if err := h.confirm(ctx, question); err != nil {
		return err
	}
	if err := h.destroyFailedInstances(ctx); err != nil {
		return err
	}
	h.emit(Event{Type: EventFinished, State: StateSucceeded, Message: "nothing of " + h.service + " is left"})
	return nil
}
