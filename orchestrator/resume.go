package orchestrator

import (
	"context"
)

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
		if err := h.checkSuccessStands(ctx, record); err != nil {
			return release, err
		}
		return h.finish(release)
	}
	if err := h.checkHasGates(release.Spec); err != nil && !release.Undoing && !release.committed() {
		return release, err
	}
	if !release.Undoing && !release.committed() && h.lacksCheck(release.Spec) {
		h.say(
			EventNotice,
			"%s has a check that this process was not given, and is rolled back if that is still to pass: give the same --check",
			release.label(),
		)
	}
	h.warnOfHooksLacking(record)
	if err := h.confirm(ctx, describeUnfinished(release)+" Go on with it?"); err != nil {
		return nil, err
	}
	h.returns = h.ReturnAtPause
	if release, err = h.pickUp(ctx, release, takeUp{way: asItWas}); err != nil || release.moving() {
		return release, err
	}
	return h.finish(release)
}
