package orchestrator

import (
	"context"
)

// Abort rolls back a service's unfinished release and waits for the ending. A
// live holder does the work; if there is none, Abort does.
func (e *Engine) Abort(ctx context.Context, service string) (*Release, error) {
	return e.holder(service, token()).abort(ctx, anyRelease)
}

// AbortRelease is Abort for that release and no other. It is no error if that has already been rolled back.
func (e *Engine) AbortRelease(ctx context.Context, service string, number int) (*Release, error) {
	if err := checkNumber(number); err != nil {
		return nil, err
	}
	return e.holder(service, token()).abort(ctx, number)
}

func (h *holder) abort(ctx context.Context, number int) (*Release, error) {
	record, asked, err := h.loadNamed(ctx, number)
	if err != nil {
		return nil, err
	}
	release, service := asked.Release, h.service
	switch {
	case number != anyRelease && release.State == StateRolledBack:
		h.reportUndone(asked, "abort")
		return release, nil
	case asked.successor != nil, release.State == StateAbandoned:
		return release, h.refuseEnded(asked, "abort")
	case release.Unfinished() && !release.abortable():
		return release, Refuse(
			"%s is past the point of no return: let it finish, or finish it with `cutover resume %s`",
			release.label(), service)
	case release.Unfinished():
		if err := h.confirm(ctx, describeUnfinished(release)+" Roll it back?"); err != nil {
			return nil, err
		}
		how := takeUp{way: back, abortReason: "aborted from " + h.process, follow: true}
		if release, err = h.pickUp(ctx, release, how); err != nil {
			return release, err
		}
	case release.State == StateRolledBack:
		if err := h.checkStillServing(ctx, record); err != nil {
			return release, err
		}
	}
	h.number = release.Number
	if release.State != StateRolledBack && !release.Unfinished() {
		goBack := "cutover rollback " + service
		if number != anyRelease {
			goBack = release.command("rollback")
		}
		return release, Refuse(
			"nothing to abort: %s has gone past the point of no return; to go back, use `%s`",
			release.label(), goBack)
	}
	if _, err := h.finish(release); release.State != StateRolledBack {
		return release, err
	}
	return release, nil
}
