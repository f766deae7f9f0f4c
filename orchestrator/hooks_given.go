package orchestrator

import (
	"context"
	"slices"
	"strings"
)

// This file compares the hooks that a release has with those that this process was given.

// hookCommand is "" for a hook that this process was not given.
func (h *holder) hookCommand(id string) string {
	i := slices.IndexFunc(h.Hooks, func(hook string) bool { return hookID(hook) == id })
	if i < 0 || h.RunHook == nil {
		return ""
	}
	_, command := splitHook(h.Hooks[i])
	return command
}

// hooksAhead lists those that an unfinished release may yet come to.
func (r *Release) hooksAhead() []hookSlot {
	switch {
	case r.Plan.Kind == KindRollback && r.Undoing:
		return nil
	case r.Plan.Kind == KindRollback, r.Undoing:
		return r.hooksLeft(HookRolledBack)
	case r.committed():
		return r.hooksLeft(HookLive)
	default:
		return slices.Concat(r.hooksLeft(HookBefore), r.hooksLeft(HookHealthy), r.hooksLeft(HookLive),
			r.hooksLeft(HookRolledBack))
	}
}

func (h *holder) hooksLacking(slots []hookSlot) []hookSlot {
	return slices.DeleteFunc(slots, func(slot hookSlot) bool { return h.hookCommand(slot.id) != "" })
}

// checkHasHooks refuses to begin a release whose hooks at these stages could not be run.
func (h *holder) checkHasHooks(spec Spec, stages ...HookStage) error {
	var names []string
	for _, stage := range stages {
		for _, slot := range h.hooksLacking((&Release{Spec: spec}).hookSlots(stage)) {
			names = append(names, slot.String())
		}
	}
	if len(names) == 0 {
		return nil
	}
	return Refuse("%s was planned with %s, and a hook is never stored: give each --hook again, word for word",
		spec.Service, strings.Join(names, " and "))
}

// checkHooksOfPlan holds this process's hooks to those of a saved plan.
func (h *holder) checkHooksOfPlan(spec Spec) error {
	if err := h.checkHasHooks(spec, HookBefore, HookHealthy, HookLive, HookRolledBack); err != nil {
		return err
	}
	for _, hook := range h.Hooks {
		if stage, _ := splitHook(hook); !slices.Contains(spec.HookIDs, hookID(hook)) {
			h.say(EventNotice, "Warning: the plan was made without this command's %s hook, so that is not run", stage)
		}
	}
	return nil
}

// warnOfHooksLacking comes before the question whether to go on with a release that no command runs.
func (h *holder) warnOfHooksLacking(record *Record) {
	release := record.Release
	if h.lockedOut(record) && !record.Lease.Stack {
		return
	}
	for _, slot := range h.hooksLacking(release.hooksAhead()) {
		consequence := "it would be skipped"
		if slot.stage.decides() {
			consequence = "the release will be rolled back"
		}
		h.say(EventNotice, "this process was not given %s of %s, so %s: give the same --hook",
			slot, release.label(), consequence)
	}
}

// claimFromLambda asks the Lambda, which would skip them, for a release whose
// hooks this process can run. It reports whether the release is to come here.
func (h *holder) claimFromLambda(ctx context.Context, record *Record) (bool, error) {
	ahead := record.Release.hooksAhead()
	if count := len(ahead); len(h.hooksLacking(ahead)) == count {
		return false, nil
	}
	if record.Request != nil {
		return true, nil
	}
	record.Request = &Request{Action: actionYield, Reason: "asked from " + h.process}
	return true, h.Store.Save(ctx, record)
}

// withOwnHooks is the release that a rollback is planned from. A rollback inherits
// its rolled-back hooks, unless this process was given some.
func (h *holder) withOwnHooks(made *Release) *Release {
	if made == nil {
		return nil
	}
	own := slices.DeleteFunc(slices.Clone(h.Hooks), func(hook string) bool {
		stage, _ := splitHook(hook)
		return stage != HookRolledBack
	})
	changed := *made
	changed.Spec = made.Spec.withHooks(own)
	return &changed
}
