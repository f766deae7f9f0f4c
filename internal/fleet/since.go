package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cutover/cutover/orchestrator"
)

// This file finds out what other commands have done to a run's services since it last looked.

// checkStillLive refuses to go on from a release that someone has since taken back or replaced.
func (f *Fleet) checkStillLive(ctx context.Context, run *Run) error {
	return f.eachRecord(ctx, run, Live, func(m *Member, record *orchestrator.Record) error {
		if !m.superseded(m.Green, record) {
			return nil
		}
		return orchestrator.Refuse("release %d of %s has been rolled back or replaced since this run made it, "+
			"so the run does not go on. Stop it with `%s`, and deploy again", m.Release, m.Label(), run.command("abort"))
	})
}

// checkNextUnlocked keeps a run at its pause, where an approval would only have the next releases refused.
func (f *Fleet) checkNextUnlocked(ctx context.Context, run *Run) error {
	if !run.Paused() {
		return nil
	}
	return f.eachRecord(ctx, run, Waiting, func(m *Member, record *orchestrator.Record) error {
		if err := record.CheckUnlocked(f.Clock.Now()); err != nil && !run.crosses(run.Pause.Stage, m) {
			return fmt.Errorf("%w\nThe run stays paused", err)
		}
		return nil
	})
}

var errOvertaken = orchestrator.Refuse("another command has changed a service since")

// endingStands reports whether the ending of a run still describes its services.
func (f *Fleet) endingStands(ctx context.Context, run *Run) (bool, error) {
	for _, state := range States {
		err := f.eachRecord(ctx, run, state, func(m *Member, record *orchestrator.Record) error {
			latest := record.Release
			releasedSince := latest != nil && latest.Plan.Kind != orchestrator.KindRetire &&
				latest.Started.After(run.Ended)
			if releasedSince || state == Live && m.superseded(m.Green, record) {
				return errOvertaken
			}
			if state != Live || latest.Unfinished() {
				return nil
			}
			// For a release that has ended, this only checks that it still serves.
			decline := func(context.Context, string) error { return errOvertaken }
			_, err := f.sites[m.Place].account.Engine(orchestrator.Config{Confirm: decline}).Resume(ctx, m.Name())
			if errors.Is(err, orchestrator.ErrNeedsPerson) {
				return verdict{orchestrator.ErrNeedsPerson, err.Error()}
			}
			return err
		})
		if errors.Is(err, errOvertaken) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}

// eachRecord calls do for the members in one state, many at a time, and returns the first error in their order.
func (f *Fleet) eachRecord(
	ctx context.Context,
	run *Run,
	state State,
	do func(*Member, *orchestrator.Record) error,
) error {
	members := slices.DeleteFunc(slices.Clone(run.Members), func(m *Member) bool { return m.State != state })
	errs := make([]error, len(members))
	f.each(len(members), plansAtOnce, func(i int) {
		errs[i] = f.retry(ctx, timeoutBeforeRelease, func() error {
			record, err := f.sites[members[i].Place].account.Store.Load(ctx, members[i].Name())
			if err != nil {
				return err
			}
			return do(members[i], record)
		})
	})
	return cmp.Or(errs...)
}
