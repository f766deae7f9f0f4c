package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// RollbackTo goes back to the version that release number ran, and leaves the sizes and subnets
// as they are. An unfinished release is ended first. If that version serves already, no release
// begins, so it is safe to repeat. The result is nil if nothing was changed.
func (e *Engine) RollbackTo(ctx context.Context, service string, number int) (*Release, error) {
	h := e.holder(service, token())
	record, way, err := h.loadWayBack(ctx, number)
	if err != nil {
		return nil, err
	}
	var earlier *Release
	if how, question, needed := endingBefore(record.Release, way.Target); needed {
		if earlier, err = h.endEarlier(ctx, record, way, how, question); err != nil {
			return earlier, err
		}
		if h.interrupted() || earlier.mustEndFirst() || earlier.goesBackTo(way.Target) && how.way == forward {
			return h.finish(earlier)
		}
		h.say(EventNotice, "%s", summary(earlier))
		if record, way, err = h.loadWayBack(ctx, number); err != nil {
			return earlier, err
		}
		if record.Release.mustEndFirst() {
			return earlier, busy(record)
		}
	}
	var spec Spec
	question := fmt.Sprintf("Roll %s back to release %d?", service, number)
	release, err := h.planAndRun(ctx, record, &spec, question, func() (*Draft, error) {
		draft, err := h.historian().PlanRollbackTo(ctx, record, way, h.Clock)
		if err == nil {
			spec = draft.Resolved
		}
		return draft, err
	})
	if earlier.Unfinished() && errors.Is(err, ErrRefused) {
		h.say(EventNotice, "%v", err)
		return h.finish(earlier)
	}
	return cmp.Or(release, earlier), err
}

// PlanRollbackTo says what RollbackTo would do, or refuses as that would. It changes nothing.
// A plan without steps means that the version serves already. If an unfinished release has to
// end first, that is the only step, and only what the version itself needs has been checked.
func (e *Engine) PlanRollbackTo(ctx context.Context, service string, number int) (*Plan, error) {
	h := e.holder(service, token())
	record, way, err := h.loadWayBack(ctx, number)
	if err != nil {
		return nil, err
	}
	if _, _, needed := endingBefore(record.Release, way.Target); needed {
		if err := h.checkVersion(ctx, way); err != nil {
			return nil, err
		}
		intent := fmt.Sprintf("end %s, and then go back to release %d", record.Release.label(), number)
		return &Plan{
			Kind: KindRollback, BackTo: number, Version: way.Target.Plan.Version,
			Steps: []PlannedStep{{Name: "end-unfinished", Intent: intent}},
		}, nil
	}
	draft, err := read(ctx, h, func() (*Draft, error) {
		return h.historian().PlanRollbackTo(ctx, record, way, h.Clock)
	})
	if err != nil {
		return nil, err
	}
	return &draft.Plan, nil
}

// historian is nil for a Playbook that is not one.
func (h *holder) historian() Historian {
	historian, _ := h.Playbook.(Historian)
	return historian
}

// loadWayBack refuses whatever the record alone shows to be impossible.
func (h *holder) loadWayBack(ctx context.Context, number int) (*Record, WayBack, error) {
	switch {
	case number < 1:
		return nil, WayBack{}, Refuse("--to %d names no release: give a number that `cutover history %s` lists",
			number, h.service)
	case h.historian() == nil:
		return nil, WayBack{}, Refuse("this program's Playbook is no Historian, so it cannot go back to a release")
	}
	record, err := h.loadReleased(ctx)
	if err == nil && !record.Release.canBeReverted() {
		record, err = h.unheld(ctx, record)
	}
	if err != nil {
		return nil, WayBack{}, err
	}
	history, err := h.history(ctx, record)
	if err != nil {
		return nil, WayBack{}, err
	}
	way, err := findWayBack(record, history, number)
	way.Made = h.withOwnHooks(way.Made)
	return record, way, err
}

// findWayBack takes the history newest first.
func findWayBack(record *Record, history []*Release, number int) (way WayBack, err error) {
	service := record.Service
	choose := fmt.Sprintf("choose one that went live from `cutover history %s`", service)
	i := slices.IndexFunc(history, func(r *Release) bool { return r.Number == number && r.Plan.Kind != KindRetire })
	if i < 0 {
		return way, Refuse("%s has no release %d on record: %s", service, number, choose)
	}
	way.Target = history[i]
	way.Since = slices.DeleteFunc(slices.Clone(history[:i]), func(r *Release) bool { return !r.wentLive() })
	if made := slices.IndexFunc(history, record.madeLive); made >= 0 {
		way.Made = history[made]
	}
	beingDestroyed := record.Release.Unfinished() && record.Release.Plan.Kind == KindDestroy
	switch target := way.Target; {
	case target.Plan.Kind == KindDestroy:
		return way, Refuse("release %d was the removal of %s, and ran nothing: %s", number, service, choose)
	case !target.wentLive() && target.Unfinished():
		return way, Refuse("release %d of %s is unfinished, and has not gone live: %s", number, service, choose)
	case !target.wentLive():
		return way, Refuse("release %d of %s never went live: %s", number, service, choose)
	case !target.Runs.complete():
		return way, Refuse("the record of release %d of %s does not say which launch template and AMI it ran: "+
			"deploy the version that you want, with --launch-template and --ami", number, service)
	case way.Made == nil, beingDestroyed:
		return way, Refuse("%s has no live group to roll back, since it was destroyed. To release that version anew, "+
			"give `cutover deploy %[1]s --launch-template %s --ami %s` a group with --from, or the flags of a first group",
			service, target.Runs.Template(), target.Runs.AMI)
	}
	return way, nil
}

// endingBefore says how an unfinished release must end before a rollback to target can be planned.
func endingBefore(release, target *Release) (how takeUp, question string, needed bool) {
	switch {
	case !release.Unfinished(), release.Plan.Kind == KindRetire:
		return how, "", false
	case release.goesBackTo(target) && !release.Aborted:
		return takeUp{way: forward}, "Finish it?", true
	case release.abortable():
		return takeUp{way: back, revert: true, follow: true}, "Roll it back first?", true
	default:
		return takeUp{way: asItWas}, "Finish it first?", release.moving() || release.mustEndFirst()
	}
}

// endEarlier first makes sure that the version will be there to go back to.
func (h *holder) endEarlier(
	ctx context.Context,
	record *Record,
	way WayBack,
	how takeUp,
	question string,
) (*Release, error) {
	// What has been begun is finished, whatever has become of the version since.
	if how.way != forward {
		if err := h.checkVersion(ctx, way); err != nil {
			return nil, err
		}
	}
	if err := h.confirm(ctx, describeUnfinished(record.Release)+" "+question); err != nil {
		return nil, err
	}
	how.abortReason = revertedFrom + h.process
	return h.pickUp(ctx, record.Release, how)
}

// checkVersion lets the live version pass, since that need not be launched again.
func (h *holder) checkVersion(ctx context.Context, way WayBack) error {
	if way.Target.Runs.sameAs(way.Made.Runs) {
		return nil
	}
	_, err := read(ctx, h, func() (struct{}, error) {
		return struct{}{}, h.historian().CheckVersion(ctx, way.Target, h.Clock)
	})
	return err
}

func (r *Release) wentLive() bool {
	return (r.Plan.Kind == KindDeploy || r.Plan.Kind == KindRollback) && r.committed()
}

// canBeReverted reports whether a rollback may abort the release, whoever holds it.
func (r *Release) canBeReverted() bool {
	return r.Unfinished() && r.Plan.Kind == KindDeploy && !r.committed()
}

func (r *Release) goesBackTo(target *Release) bool {
	return r.Plan.Kind == KindRollback && r.Plan.BackTo == target.Number
}

// madeLive reports whether the release is one that brought in the live group.
func (r *Record) madeLive(release *Release) bool {
	return r.Live != nil && release.Plan.Green == r.Live.Group && release.wentLive()
}
