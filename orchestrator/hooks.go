package orchestrator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// This file takes a release through its hooks, and keeps what became of each.

// Hook is what a hook's command is told. Its Show takes each line that the command prints, at any time until it ends.
type Hook struct {
	Subject
	Stage  HookStage
	Region string
	// Cause is why the release was rolled back, at HookRolledBack.
	Cause string
}

// HookOutcome says what became of a hook.
type HookOutcome string

// The outcomes.
const (
	HookRunning HookOutcome = "running"
	HookPassed  HookOutcome = "passed"
	HookFailed  HookOutcome = "failed"
	// HookSkipped is for one that the process was not given.
	HookSkipped HookOutcome = "skipped"
	// HookStopped is for one that was running when its release turned back.
	HookStopped HookOutcome = "stopped"
)

// HookRun is the latest run of one of a release's hooks.
type HookRun struct {
	Stage HookStage `json:"stage"`
	// Number counts the hooks of the stage, from 1.
	Number  int         `json:"number"`
	Outcome HookOutcome `json:"outcome"`
	Started time.Time   `json:"started"`
	Ended   time.Time   `json:"ended,omitzero"`
}

// hookSlot is one of a release's hooks.
type hookSlot struct {
	release    string
	stage      HookStage
	number, of int
	id         string
}

// String tells it from the others without its text, and so may be stored.
func (s hookSlot) String() string {
	if s.of == 1 {
		return fmt.Sprintf("the %s hook", s.stage)
	}
	return fmt.Sprintf("%s hook %d of %d", s.stage, s.number, s.of)
}

func (r *Release) hookSlots(stage HookStage) (slots []hookSlot) {
	ids := r.Spec.HooksAt(stage)
	for i, id := range ids {
		slots = append(slots, hookSlot{release: r.ID, stage: stage, number: i + 1, of: len(ids), id: id})
	}
	return slots
}

// hookRun is nil for one that has never been reached.
func (r *Release) hookRun(slot hookSlot) *HookRun {
	for i, run := range r.Hooks {
		if run.Stage == slot.stage && run.Number == slot.number {
			return &r.Hooks[i]
		}
	}
	return nil
}

// hooksLeft lists those still to run. One that must pass and did not is among them, should the release be reopened.
func (r *Release) hooksLeft(stage HookStage) []hookSlot {
	return slices.DeleteFunc(r.hookSlots(stage), func(slot hookSlot) bool {
		run := r.hookRun(slot)
		return run != nil && (run.Outcome == HookPassed || !stage.decides() && run.Outcome != HookRunning)
	})
}

// MissedAHook reports whether one whose failure does not change the ending has failed, or was skipped.
func (r *Release) MissedAHook() bool {
	return slices.ContainsFunc(r.Hooks, func(run HookRun) bool {
		return !run.Stage.decides() && (run.Outcome == HookFailed || run.Outcome == HookSkipped)
	})
}

// HooksDone reports whether the stage has no hook left to run.
func (r *Run) HooksDone(stage HookStage) bool { return len(r.Release.hooksLeft(stage)) == 0 }

// HookIsRunning reports whether this process has a hook's command running.
func (r *Run) HookIsRunning() bool { return r.holder.hook != nil }

// RunHook takes the stage's next hook a little further, beside the step, which never waits for it.
// It returns what the step is waiting for, or "" if a hook has just ended. Call it until HooksDone.
// At a stage that must pass, a hook that fails, or that this process was not given, is a Fail.
func (r *Run) RunHook(
	ctx context.Context,
	stage HookStage,
	describe func(context.Context) (Subject, error),
) (waiting string, err error) {
	h, slot := r.holder, r.Release.hooksLeft(stage)[0]
	h.tendHook(slot)
	switch end, hasEnded := h.hookEnds[slot]; {
	case hasEnded:
		return "", r.concludeHook(slot, end)
	case h.hookCommand(slot.id) == "":
		return "", r.skipHook(slot)
	case h.hook == nil:
		err = r.beginHook(ctx, slot, describe)
	}
	return slot.String() + " is running", err
}

// beginHook saves first, which proves that the lease is still this process's.
func (r *Run) beginHook(ctx context.Context, slot hookSlot, describe func(context.Context) (Subject, error)) error {
	subject, err := describe(ctx)
	if err != nil {
		return err
	}
	h, release := r.holder, r.Release
	hook, command := Hook{Subject: subject, Stage: slot.stage, Region: release.Plan.Region}, h.hookCommand(slot.id)
	if slot.stage == HookRolledBack {
		hook.Cause = release.Cause
	}
	if slot.stage == HookRolledBack && release.Plan.Kind == KindRollback {
		hook.Cause = revertedFrom + release.StartedBy
	}
	message := "running " + slot.String()
	if earlier := release.hookRun(slot); earlier != nil && earlier.Outcome == HookRunning {
		message += " again, since it was cut off"
	}
	if name := checkName(command); name != "" {
		message += ": " + name
	}
	release.noteHook(slot, HookRun{Outcome: HookRunning, Started: r.Now()})
	if err := r.save(ctx); err != nil {
		return err
	}
	h.emit(Event{Type: EventNotice, Step: release.StepName(), Message: message})
	h.startHook(ctx, slot, command, hook, r.record)
	return nil
}

func (r *Release) noteHook(slot hookSlot, run HookRun) {
	run.Stage, run.Number = slot.stage, slot.number
	if earlier := r.hookRun(slot); earlier != nil {
		*earlier = run
	} else {
		r.Hooks = append(r.Hooks, run)
	}
}

func (r *Run) concludeHook(slot hookSlot, end hookEnd) error {
	r.Release.noteHook(slot, end.run())
	switch {
	case end.err == nil:
		r.Notice(fmt.Sprintf("%s passed after %s", slot, end.ended.Sub(end.started).Round(time.Second)))
	case slot.stage.decides():
		return Fail("%s failed: %v", slot, end.err)
	default:
		headline, _, _ := strings.Cut(end.err.Error(), "\n")
		r.report("Warning: %s failed: %s", slot, headline)
	}
	return nil
}

func (r *Run) skipHook(slot hookSlot) error {
	what := "was skipped"
	if earlier := r.Release.hookRun(slot); earlier != nil && earlier.Outcome == HookRunning {
		what = "was cut off, and not run again"
	}
	r.Release.noteHook(slot, HookRun{Outcome: HookSkipped, Started: r.Now(), Ended: r.Now()})
	why := fmt.Sprintf("%s %s: %s was not given it, and hooks are never stored", slot, what, r.holder.process)
	if slot.stage.decides() {
		r.Release.Inconclusive = true
		return Fail("%s", why)
	}
	r.report("Warning: %s. Run it by hand if it is needed.", why)
	return nil
}

// report tells the user something now, and again with the release's ending.
func (r *Run) report(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	r.Notice(message)
	r.Release.Report = append(r.Release.Report, message)
}

// reportHooksNotUndone is for the end of a rollback, which takes back all but what the hooks did.
func (r *Run) reportHooksNotUndone() {
	release := r.Release
	for _, slot := range slices.Concat(release.hookSlots(HookBefore), release.hookSlots(HookHealthy)) {
		run := release.hookRun(slot)
		if end, hasEnded := r.holder.hookEnds[slot]; hasEnded {
			release.noteHook(slot, end.run())
		}
		switch {
		case run == nil:
		case run.Outcome == HookRunning:
			run.Outcome = HookStopped
			release.Report = append(release.Report, fmt.Sprintf("Warning: %s was stopped before it had ended.", slot))
		case run.Outcome == HookPassed && slot.stage == HookBefore:
			release.Report = append(release.Report, fmt.Sprintf("Note: what %s did is not undone.", slot))
		}
	}
}
