package orchestrator

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// This file has the promotion of a release that is named by its number, as a pipeline does it.

// PromoteRelease is Promote for that release and no other. It can be repeated: past its pause, a release
// is taken on with no further approval, and one that has ended is reported as Deploy would have reported it.
// A repeat that finds the release at its next pause approves that too, so use PromoteAt if it has several.
func (e *Engine) PromoteRelease(ctx context.Context, service string, number int) (*Release, error) {
	return e.holder(service, token()).promoteNamed(ctx, number, nil)
}

// PromoteAt is PromoteRelease for the release's pause at that share of the traffic, in percent, and no other.
func (e *Engine) PromoteAt(ctx context.Context, service string, number, share int) (*Release, error) {
	return e.holder(service, token()).promoteNamed(ctx, number, &share)
}

func (h *holder) promoteNamed(ctx context.Context, number int, share *int) (*Release, error) {
	if err := checkNumber(number); err != nil {
		return nil, err
	}
	record, asked, err := h.loadNamed(ctx, number)
	if err != nil {
		return nil, err
	}
	release := asked.Release
	if !asked.current || !release.moving() {
		return h.reportPromoted(ctx, record, asked)
	}
	pauses, err := h.pauseSteps(release, share)
	if err != nil {
		return release, err
	}
	// The command that left it at the pause will not say how it ends, so this one has to.
	h.carries = h.ReturnAtPause || release.HandOver == ""
	switch {
	case release.Pause != nil && slices.Contains(pauses, release.Step):
		return h.promote(ctx, record)
	case release.Undoing, len(pauses) > 0 && pauses[0] < release.Step:
		return h.goOnApproved(ctx, record)
	case len(pauses) == 0:
		return release, Refuse("%s It has no pause: see `cutover status %s`", describeUnfinished(release), h.service)
	}
	return release, Refuse("%s It has not reached that pause, so nothing was approved: see `cutover status %s`",
		describeUnfinished(release), h.service)
}

// pauseSteps indexes the release's pauses, or only the one at the share.
func (h *holder) pauseSteps(release *Release, share *int) (steps []int, err error) {
	var shares []string
	for i, planned := range release.Plan.Steps {
		if step, _ := h.Playbook.Step(planned.Name); step.PausesAt != nil {
			shares = append(shares, fmt.Sprint(*step.PausesAt))
			if share == nil || *share == *step.PausesAt {
				steps = append(steps, i)
			}
		}
	}
	if len(steps) == 0 && len(shares) > 0 {
		return nil, Refuse("%s has no pause at %d%%: give --at %s", release.label(), *share,
			strings.Join(shares, " or "))
	}
	return steps, h.checkSteps(release)
}

// reportPromoted answers an approval that comes when the release has ended, or has stopped for a person.
func (h *holder) reportPromoted(ctx context.Context, record *Record, asked named) (*Release, error) {
	release := asked.Release
	switch {
	case release.State == StateRolledBack:
		return release, judge(ErrRolledBack, "%s", h.reportUndone(asked, "promote"))
	case asked.successor != nil, release.State == StateAbandoned, release.Plan.Kind == KindDestroy:
		return release, h.refuseEnded(asked, "promote")
	}
	h.number = release.Number
	if release.State == StateSucceeded {
		h.say(EventNotice, "nothing to promote: %s", asked.fate())
		if err := h.checkStillServing(ctx, record); err != nil {
			return release, err
		}
	}
	return h.finish(release)
}

// goOnApproved approves nothing. It sees to its next pause or its ending a release that needs no approval now.
func (h *holder) goOnApproved(ctx context.Context, record *Record) (*Release, error) {
	release := record.Release
	h.number = release.Number
	if release.Undoing {
		h.say(EventNotice, "nothing to promote: %s is being rolled back", release.label())
	} else {
		h.say(EventNotice, "%s is already past that pause, so this command approves nothing more", release.label())
	}
	if h.gatesAreNext(release) {
		if err := h.checkCanPassGates(ctx, record); err != nil {
			return release, err
		}
	}
	if err := h.confirm(ctx, describeUnfinished(release)+" Go on with it?"); err != nil {
		return nil, err
	}
	if err := h.relieveLambda(ctx, record); err != nil {
		return release, err
	}
	h.returns = true
	release, err := h.drive(ctx, release, true)
	if err != nil || release.moving() {
		return release, err
	}
	return h.finish(release)
}

// gatesAreNext reports whether a gate that needs its process is asked before the next approval is.
func (h *holder) gatesAreNext(release *Release) bool {
	spec := release.Spec
	needsProcess := len(spec.CheckIDs)+len(spec.GateNames) > 0 || h.checkHasMetrics(spec) != nil
	if !needsProcess || release.Undoing {
		return false
	}
	for _, planned := range release.Plan.Steps[release.Step:] {
		if step, _ := h.Playbook.Step(planned.Name); step.Gated || step.PausesAt != nil {
			return step.Gated
		}
	}
	return false
}

// relieveLambda takes the release over if this command is to see it through, with its own checks and receivers.
func (h *holder) relieveLambda(ctx context.Context, record *Record) error {
	if !h.carries || !record.Lease.Stack {
		return nil
	}
	_, err := h.awaitLease(ctx, record)
	return err
}
