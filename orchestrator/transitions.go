package orchestrator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// This file has every change of a release's step and state. None of them
// saves: the caller does.

func (r *Run) takeOver() {
	if !r.record.Lease.Quiet {
		r.Release.TakenOver, r.tookOver = r.Now(), true
	}
	// Time with no holder is not time spent retrying.
	r.Release.FailingSince = time.Time{}
	r.Release.LastReads = nil
	r.Release.noteUnwatched(r.record.Lease, r.Now())
	r.holder.renew(r.record)
	r.pending = append(r.pending, Event{
		Type: EventResumed, Plan: &r.Release.Plan, Step: r.Release.StepName(), State: r.Release.State,
		Message: "going on with " + r.Release.label(),
	})
	r.announceStep()
	// The process that died may never have said so, and whoever is to promote it would not know.
	if pause := r.Release.Pause; r.tookOver && pause != nil && !pause.Promoted && !r.Release.Undoing {
		r.pending = append(r.pending, stillPaused(r.Release))
	}
}

func (r *Run) obey() {
	request := r.record.Request
	r.record.Request = nil
	switch {
	case request.Action == actionPromote:
		if r.Release.Pause != nil && request.Step == r.Release.Step {
			r.Release.Pause.Promoted = true
			r.Notice(request.Reason)
			decision := r.noteDecision(ActionApproved, request)
			r.Announce(Event{Type: EventApproved, Decision: &decision, Message: r.Release.label() + " was approved"})
		}
	case request.Action != actionAbort:
		r.Notice(fmt.Sprintf("ignored the request %q, which this build does not know", request.Action))
	case !r.Release.abortable():
		r.Notice(r.Release.label() + " is past the point of no return, so it goes on")
	case !r.Release.Undoing:
		r.Release.Aborted, r.Release.Reverted = true, request.Revert
		r.noteDecision(ActionAborted, request)
		r.turnBack(request.Reason)
	}
}

func (r *Run) moveTo(step int) {
	r.holder.stopChecks()
	r.holder.stopHook()
	r.Release.Step, r.Release.Pause = step, nil
	r.Release.Deadline, r.Release.FailingSince = time.Time{}, time.Time{}
	r.announceStep()
}

func (r *Run) announceStep() {
	name := r.Release.StepName()
	switch step, _ := r.holder.Playbook.Step(name); {
	case name == "":
	case !r.Release.Undoing:
		r.pending = append(r.pending,
			Event{Type: EventStep, Step: name, Message: r.Release.Plan.Steps[r.Release.Step].Intent})
	case step.Undo != nil:
		r.pending = append(r.pending, Event{Type: EventUndo, Step: name, Message: r.Release.Position()})
	}
}

func (r *Run) stepForward() {
	release := r.Release
	r.moveTo(release.Step + 1)
	if release.Step == release.Plan.NoReturn {
		r.record.rememberBoot(release.Boot)
		before := cmp.Or(r.record.Live, &Live{})
		r.record.Live = &Live{
			Group:      release.Plan.Green,
			HandedOver: release.Plan.GreenHandedOver,
			Recalled:   release.Plan.GreenHandedOver != "",
			Capacity:   cmp.Or(release.Spec.Capacity, before.Capacity),
			Pair:       before.Pair,
			Kept:       before.Kept,
			InPlace:    release.Plan.InPlace,
			// In place, the second target groups go with the temporary group.
			SeveralPairs: before.SeveralPairs || release.Plan.SeveralPairs && !release.Plan.InPlace,
		}
	}
	if release.Step == len(release.Plan.Steps) {
		if release.Plan.Kind == KindDestroy {
			r.record.Live, r.record.Boots = nil, nil
		}
		r.end(StateSucceeded)
	}
}

// repeatFrom goes back to the latest step of that name, without undoing anything.
func (r *Run) repeatFrom(name string) {
	release, first := r.Release, 0
	if release.committed() {
		first = release.Plan.NoReturn
	}
	for i := release.Step; i >= first; i-- {
		if release.Plan.Steps[i].Name == name {
			r.moveTo(i)
			return
		}
	}
	r.stop(fmt.Errorf("the plan of %s has no step %q to repeat from", release.label(), name))
}

func (r *Run) turnBack(cause string) {
	r.Release.State, r.Release.Undoing, r.Release.Cause = StateRollingBack, true, cause
	r.pending = append(r.pending, Event{Type: EventRollingBack, Step: r.Release.StepName(), Message: cause})
	r.moveTo(r.Release.Step)
}

func (r *Run) stepBack() {
	for i := r.Release.Step - 1; i >= 0; i-- {
		if step, _ := r.holder.Playbook.Step(r.Release.Plan.Steps[i].Name); step.Undo != nil {
			r.moveTo(i)
			return
		}
	}
	r.reportHooksNotUndone()
	r.end(StateRolledBack)
}

// stop parks the release for a person.
func (r *Run) stop(err error) {
	release := r.Release
	release.Trouble = err.Error()
	release.Advice = []Advice{{To: "go on once that is fixed", Command: "cutover resume " + r.record.Service}}
	var v *verdict
	switch {
	case errors.As(err, &v) && len(v.advice) > 0:
		release.Advice = v.advice
	case !release.Undoing && !release.committed():
		release.Advice = append(release.Advice, Advice{To: "roll back", Command: "cutover abort " + r.record.Service})
	}
	r.end(StateNeedsPerson)
}

func (r *Run) end(state State) {
	r.Release.State, r.Release.Ended, r.Release.Deadline = state, r.Now(), time.Time{}
	r.record.Request, r.Release.Pause, r.Release.LastReads = nil, nil, nil
	r.ended = true
}

// reopen sets a parked release moving again, with fresh deadlines. With
// forward, a rollback that could not give green up becomes a release again.
func (r *Release) reopen(now time.Time, forward bool) {
	from := slices.IndexFunc(r.Plan.Steps, func(s PlannedStep) bool { return s.Name == r.ForwardFrom })
	if forward && from >= 0 {
		r.Step, r.Undoing, r.Aborted, r.Cause, r.Evidence = from, false, false, "", nil
	}
	r.State = StateRunning
	if r.Undoing {
		r.State = StateRollingBack
	}
	r.Trouble, r.Advice, r.ForwardFrom = "", nil, ""
	r.Ended, r.FailingSince, r.Reopened = time.Time{}, time.Time{}, now
}
