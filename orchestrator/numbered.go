package orchestrator

import (
	"context"
	"fmt"
	"slices"
)

// This file finds the release that a command names by its number, and what has become of it.

// anyRelease stands for the number of a command that names none.
const anyRelease = 0

func checkNumber(number int) error {
	if number < 1 {
		return Refuse("%d is not the number of a release: they start at 1, and `cutover history` lists them", number)
	}
	return nil
}

// named is a release that was asked for by its number.
type named struct {
	*Release
	// current says that it is the record's own.
	current bool
	// successor is the first later release that was not rolled back, if any. It may be unfinished.
	successor *Release
}

// findNamed passes over clean-ups, which share the number of the release before them.
func (h *holder) findNamed(ctx context.Context, record *Record, number int) (named, error) {
	isNamed := func(r *Release) bool { return r.Number == number && r.Plan.Kind != KindRetire }
	if number == anyRelease || isNamed(record.Release) {
		return named{Release: record.Release, current: true}, nil
	}
	releases, err := h.history(ctx, record)
	if err != nil {
		return named{}, err
	}
	i := slices.IndexFunc(releases, isNamed)
	if i < 0 {
		return named{}, Refuse(
			"%s has no release %d on record, so nothing was changed. Its latest is %d: see `cutover history %[1]s`",
			h.service, number, record.Release.Number)
	}
	found := named{Release: releases[i]}
	for _, later := range releases[:i] { // newest first
		if later.Plan.Kind != KindRetire && later.State != StateRolledBack {
			found.successor = later
		}
	}
	return found, nil
}

// loadNamed returns the record too.
func (h *holder) loadNamed(ctx context.Context, number int) (*Record, named, error) {
	record, err := h.loadReleased(ctx)
	if err != nil {
		return nil, named{}, err
	}
	asked, err := h.findNamed(ctx, record, number)
	return record, asked, err
}

// fate says what became of a release that has ended. It says nothing of what serves now.
func (n named) fate() string {
	ended := stamp(n.Ended)
	switch next := n.successor; {
	case n.State == StateRolledBack:
		return fmt.Sprintf("%s was already rolled back at %s", n.label(), ended)
	case next == nil:
		return fmt.Sprintf("%s ended at %s", n.label(), ended)
	case next.Unfinished():
		return fmt.Sprintf("%s ended at %s, and %s is now under way", n.label(), ended, next.label())
	case next.Plan.Kind == KindRollback:
		return fmt.Sprintf("%s ended at %s, and release %d has since gone back from it", n.label(), ended, next.Number)
	default:
		return fmt.Sprintf("%s ended at %s, and %s has since replaced it", n.label(), ended, next.label())
	}
}

// reportUndone is the last event of a command that finds its release rolled back. It returns the message.
func (h *holder) reportUndone(asked named, verb string) string {
	message := fmt.Sprintf("nothing to %s: %s", verb, asked.fate())
	if asked.Cause != "" {
		message += ".\nCause: " + asked.Cause
	}
	h.number = asked.Number
	h.emit(Event{Type: EventFinished, State: StateRolledBack, Message: message})
	return message
}

func (h *holder) refuseEnded(asked named, verb string) error {
	return Refuse("nothing to %s: %s. Nothing was changed: see `cutover history %s`", verb, asked.fate(), h.service)
}
