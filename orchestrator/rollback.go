package orchestrator

import (
	"context"
	"errors"
	"slices"
)

// Rollback goes back to the version before the live one: to a kept group if
// there is a healthy one, and otherwise by releasing that version again. An
// unfinished release is aborted instead. Repeating it goes back no further.
func (e *Engine) Rollback(ctx context.Context, service string) (*Release, error) {
	h := e.holder(service, token())
	record, err := h.loadReleased(ctx)
	if err != nil {
		return nil, err
	}
	if release := record.Release; release.canBeReverted() {
		if release, err = h.revert(ctx, release); err != nil {
			return release, err
		}
		if release.State != StateSucceeded {
			_, err := h.finish(release)
			return release, unless(ErrRolledBack, err)
		}
	}
	if record, err = h.loadUnheld(ctx); err != nil {
		return nil, err
	}
	rollingBack := record.Release.Unfinished() && record.Release.Plan.Kind == KindRollback
	if release := record.Release; release.mustEndFirst() || rollingBack {
		if err := h.confirm(ctx, describeUnfinished(release)+" Finish it?"); err != nil {
			return nil, err
		}
		if release, err = h.pickUp(ctx, release, takeUp{way: forward}); err != nil {
			return release, err
		}
		if release.Plan.Kind != KindDeploy || release.mustEndFirst() {
			return h.finish(release)
		}
		if record, err = h.loadUnheld(ctx); err != nil {
			return nil, err
		}
	}
	made, reverted, err := h.findMaker(ctx, record)
	if err != nil {
		return nil, err
	}
	if reverted && !record.Release.Unfinished() {
		if err := h.checkStillServing(ctx, record); err != nil {
			return nil, err
		}
	}
	var spec Spec
	return h.planAndRun(ctx, record, &spec, "Roll "+service+" back?", func() (*Draft, error) {
		if reverted {
			return &Draft{
				Plan: Plan{
					Kind: KindRollback,
					Warnings: []string{
						"the latest release has already been rolled back; to go further back, give --to and a release from history",
					},
				},
			}, nil
		}
		draft, err := h.Playbook.PlanRollback(ctx, record, h.withOwnHooks(made), h.Clock)
		if err == nil {
			spec = draft.Resolved
		}
		return draft, err
	})
}

func unless(expected, err error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

// findMaker returns the release that brought in the live group, and whether
// Rollback has had the last word.
func (h *holder) findMaker(ctx context.Context, record *Record) (made *Release, reverted bool, err error) {
	releases := []*Release{record.Release}
	if !record.madeLive(record.Release) {
		if releases, err = h.history(ctx, record); err != nil {
			return nil, false, err
		}
	}
	if i := slices.IndexFunc(releases, record.madeLive); i >= 0 {
		made = releases[i]
	}
	latest := slices.IndexFunc(releases, func(r *Release) bool { return r.Plan.Kind != KindRetire })
	madeByRollback := made != nil && made.Plan.Kind == KindRollback
	abortedByRollback := latest >= 0 && releases[latest].Reverted
	return made, madeByRollback || abortedByRollback, nil
}
