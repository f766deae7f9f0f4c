package orchestrator

import "context"

// RollbackRelease takes back that release and no other, so a pipeline may call it after any failure.
// An unfinished one is aborted, and from a live one it goes back as Rollback does. One that is already
// rolled back needs nothing, and is no error. It refuses if a later release has replaced it.
func (e *Engine) RollbackRelease(ctx context.Context, service string, number int) (*Release, error) {
	if err := checkNumber(number); err != nil {
		return nil, err
	}
	h := e.holder(service, token())
	record, err := h.loadReleased(ctx)
	// Each round acts on the record that it has judged, or not at all.
	for err == nil {
		var asked named
		if asked, err = h.findNamed(ctx, record, number); err != nil {
			break
		}
		release, answered, failure := h.takeBack(ctx, record, asked)
		if answered || failure != nil {
			return release, failure
		}
		record, err = h.loadReleased(ctx)
	}
	return nil, err
}

// takeBack reports false if it has only brought a release to the ending that must come first.
func (h *holder) takeBack(ctx context.Context, record *Record, asked named) (*Release, bool, error) {
	next, current := asked.successor, record.Release
	goneBack := next != nil && next.Plan.Kind == KindRollback
	switch {
	case asked.State == StateRolledBack, goneBack && (!next.Unfinished() || next.ID != current.ID):
		h.reportUndone(asked, "roll back")
		return nil, true, nil
	case goneBack:
		release, err := h.finishFirst(ctx, next)
		if err == nil {
			release, err = h.finish(release)
		}
		return release, true, err
	case next != nil:
		return nil, true, h.refuseEnded(asked, "roll back")
	case asked.Plan.Kind != KindDeploy:
		return nil, true, Refuse(
			"%s is not a deploy, so nothing was changed: choose a release from `cutover history %s`, and give it as --to",
			asked.label(),
			h.service,
		)
	case asked.Unfinished() && !asked.committed():
		release, err := h.revert(ctx, current)
		if err != nil || release.State == StateSucceeded {
			return release, false, err
		}
		_, err = h.finish(release)
		return release, true, unless(ErrRolledBack, err)
	case current.mustEndFirst():
		release, err := h.finishFirst(ctx, current)
		if err != nil || !release.mustEndFirst() {
			return release, false, err
		}
		release, err = h.finish(release)
		return release, true, err
	case current.moving() && h.lockedOut(record):
		_, err := h.awaitLease(ctx, record)
		return nil, false, err
	}
	release, err := h.goBackFrom(ctx, record, asked)
	return release, true, err
}

// finishFirst takes an unfinished release forward to its ending, once no other process holds it.
func (h *holder) finishFirst(ctx context.Context, release *Release) (*Release, error) {
	if err := h.confirm(ctx, describeUnfinished(release)+" Finish it?"); err != nil {
		return nil, err
	}
	return h.pickUp(ctx, release, takeUp{way: forward, follow: true})
}

// goBackFrom begins its release only on top of this very record.
func (h *holder) goBackFrom(ctx context.Context, record *Record, asked named) (*Release, error) {
	made, _, err := h.findMaker(ctx, record)
	if err != nil {
		return nil, err
	}
	if made == nil || made.ID != asked.ID {
		return nil, Refuse("%s is not the one that serves, so nothing was changed: see `cutover status %s`",
			asked.label(), h.service)
	}
	var spec Spec
	return h.planAndRun(ctx, record, &spec, "Roll "+h.service+" back?", func() (*Draft, error) {
		draft, err := h.Playbook.PlanRollback(ctx, record, h.withOwnHooks(made), h.Clock)
		if err == nil {
			spec = draft.Resolved
		}
		return draft, err
	})
}

// revert aborts an unfinished deploy in the name of a rollback. The deploy may yet get past the point of no return.
func (h *holder) revert(ctx context.Context, release *Release) (*Release, error) {
	if err := h.confirm(ctx, describeUnfinished(release)+" Roll it back?"); err != nil {
		return nil, err
	}
	return h.pickUp(ctx, release, takeUp{way: back, abortReason: revertedFrom + h.process, revert: true, follow: true})
}
