package orchestrator

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// overdueBy is how far past a step's deadline a release counts as stuck.
	overdueBy = 15 * time.Minute
	// untimedWork allows for what has no limit in a Spec: the longest drain, and hooks.
	untimedWork = 2 * time.Hour
	// untimedBatch allows for the drain and the hooks of one batch.
	untimedBatch = 15 * time.Minute
)

// timedWork is how long a release takes if it uses up each of its time limits.
func (s Spec) timedWork(plan Plan) time.Duration {
	shares := time.Duration(max(len(s.Shift), 1))
	total := s.HealthTimeout + shares*s.Bake + time.Duration(len(s.PauseAt))*s.PauseTimeout + 2*s.Settle
	if s.Canary != nil {
		total += shares*s.HealthTimeout + s.Bake
	}
	total += time.Duration(plan.Batches) * (s.HealthTimeout + s.Bake)
	if s.HookTimeout != nil { // the usual limit says nothing of how long they take
		total += time.Duration(len(s.HookIDs)) * *s.HookTimeout
	}
	if s.NoEvidence == NoEvidenceWaits {
		total += shares * s.PauseTimeout
	}
	return total
}

// whyStuck is "" for a release that is not.
func (h *holder) whyStuck(r *Release) string {
	allowed := r.Spec.timedWork(r.Plan) + untimedWork + time.Duration(r.Plan.Batches)*untimedBatch
	allowed += r.Overslept
	began := r.Started
	if r.Reopened.After(began) {
		began = r.Reopened
	}
	switch {
	case !r.moving():
		return "it needs a person: " + r.Trouble
	case h.checkSteps(r) != nil:
		return h.checkSteps(r).Error()
	case h.since(began) > allowed:
		return fmt.Sprintf("after %s it is still %s", h.since(began).Round(time.Minute), r.Position())
	case !r.Deadline.IsZero() && h.since(r.Deadline) > overdueBy && r.Spec.NoEvidence != NoEvidenceWaits:
		return fmt.Sprintf("it is %s, which should have ended %s ago", r.Position(),
			h.since(r.Deadline).Round(time.Minute))
	}
	return ""
}

func (h *holder) reportIfStuck(ctx context.Context, record *Record) error {
	release := record.Release
	if !release.Unfinished() {
		return nil
	}
	h.number = release.Number
	// One that nobody holds is about to be advanced, which may be all that it lacks.
	leaseRanOut := !h.lockedOut(record) && !record.Lease.Quiet
	leftAtPause := !h.lockedOut(record) && release.Pause != nil
	unattended := release.moving() && (leaseRanOut || leftAtPause) && h.checkSteps(release) == nil
	why := h.whyStuck(release)
	if why == "" || unattended || release.Reported.After(release.Reopened) {
		return nil
	}
	return h.reportStuck(ctx, record, why)
}

// reportIfAbandoned is for work that the Lambda may not do, and that nobody else has done in time.
func (h *holder) reportIfAbandoned(ctx context.Context, record *Record, refusal error) error {
	release := record.Release
	if release == nil {
		return nil
	}
	h.number = release.Number
	overdue := func(due time.Time) bool { return h.since(due) > overdueBy && release.Reported.Before(due) }
	switch {
	case release.Pause != nil && !release.Pause.Promoted && !overdue(release.Pause.Until):
		return nil // it waits for a person, as it was meant to
	case release.moving() && overdue(record.Lease.Expires):
		return h.reportStuck(ctx, record, "it waits for `cutover resume "+h.service+"`, because "+refusal.Error())
	case !release.Unfinished() && slices.ContainsFunc(record.Live.Kept, func(k Kept) bool { return overdue(k.Until) }):
		return h.reportStuck(ctx, record, "its old instances wait for `cutover sweep`, because "+refusal.Error())
	}
	return nil
}

// reportStuck saves first, so that of two sweeps only one notifies the team.
func (h *holder) reportStuck(ctx context.Context, record *Record, why string) error {
	release := record.Release
	release.Reported = h.Clock.Now()
	if err := h.Store.Save(ctx, record); err != nil {
		return err
	}
	event := Event{
		Type:    EventStuck,
		State:   release.State,
		Step:    release.StepName(),
		Advice:  release.Advice,
		Message: release.label() + " is stuck: " + why,
	}
	if len(event.Advice) == 0 {
		event.Advice = []Advice{{To: "see where it stands", Command: "cutover status " + h.service}}
	}
	h.emit(event)
	h.notify(ctx, release, event)
	h.flush()
	return nil
}
