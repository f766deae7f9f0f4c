package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cutover/cutover/orchestrator"
)

// This file has the commands that go on with a run that they were not given the settings of.

// Promote approves what the run waits for. If no process holds the run, Promote takes it to its next
// pause or its ending, with the checks, hooks and metrics of the request. Otherwise it returns once
// the holder has obeyed, or follows the run that far if the pause is named or ReturnAtPause is set.
func (f *Fleet) Promote(ctx context.Context, request Request, which Which) (*Run, error) {
	run, store, err := f.unfinished(ctx, &request, "promote", which)
	if err != nil || !run.Ended.IsZero() {
		return run, err
	}
	// A release may have left its pause while no process held the run.
	waited := which.waits(run)
	if err := f.readHolds(ctx, run); err != nil {
		return nil, err
	}
	approves, question := which.waits(run), "Go on with this run?"
	cutShort := !which.named() && run.Answer != nil && run.Deserted(f.Clock.Now()) && run.PauseID() == ""
	switch {
	case approves:
		question = run.PauseEvent().Message + "\nPromote it?"
		err = cmp.Or(which.checkNoRerun(run, f.Actor), f.checkStillLive(ctx, run), f.checkNextUnlocked(ctx, run))
	case !waited && !cutShort && !which.isPast(run):
		err = run.refusePromote(which, f.Clock.Now())
	default:
		f.say(orchestrator.EventNotice, "%s, so this command approves nothing", notWaiting(which))
	}
	if err == nil {
		err = f.agreeToGoOn(ctx, request, store, run, question)
	}
	if err == nil && approves {
		err = f.answer(ctx, store, run, which, f.actor(ctx, f.sites[request.Home()]))
	}
	if err != nil {
		return nil, err
	}
	f.returns = true
	follows := f.ReturnAtPause || which.named() && run.Execution == ""
	return f.seeOn(ctx, request, store, run, follows)
}

func notWaiting(which Which) string {
	if !which.named() {
		return "nothing of the run is paused now"
	}
	return "the run no longer waits for " + which.String()
}

// Resume takes a run that no process holds to its ending, as its deploy would. It approves nothing.
func (f *Fleet) Resume(ctx context.Context, request Request) (*Run, error) {
	run, store, err := f.unfinished(ctx, &request, "resume", Which{})
	if err == nil {
		_, err = f.loadUnheld(ctx, store, run.Key)
	}
	if err == nil && run.Abort == "" {
		err = f.checkStillLive(ctx, run)
	}
	if err == nil {
		err = f.agreeToGoOn(ctx, request, store, run, "Unfinished: a run with "+run.Summary()+". Go on with it?")
	}
	if err != nil {
		return nil, err
	}
	return f.seeOn(ctx, request, store, run, true)
}

// unfinished returns the latest run. One that has ended is only returned, with its ending, to a promote that names it.
func (f *Fleet) unfinished(ctx context.Context, request *Request, verb string, which Which) (*Run, Store, error) {
	run, store, err := f.latest(ctx, *request)
	if err == nil && run == nil {
		err = ErrNoRun
	}
	if err == nil {
		err = f.adoptPolicy(ctx, request, run.Policy)
	}
	if err == nil {
		err = cmp.Or(which.check(run), f.open(ctx, run.Members))
	}
	switch {
	case err != nil:
		return nil, store, err
	case run.Ended.IsZero() && !run.TakesAnswers:
		return nil, store, orchestrator.Refuse("an older cutover has run these services, so their run cannot be "+
			"%sd as a whole: promote each service by itself, or run its deploy again", verb)
	case run.Ended.IsZero():
		return run, store, nil
	}
	if which.isPast(run) {
		if stands, err := f.endingStands(ctx, run); err != nil {
			return nil, store, err
		} else if stands {
			f.say(orchestrator.EventNotice, "nothing to %s: the run ended at %s", verb, stamp(run.Ended))
			return run, store, run.Err()
		}
	}
	return nil, store, verdict{ErrNoRun, fmt.Sprintf("nothing to %s: the latest run ended at %s, with %s%s",
		verb, stamp(run.Ended), run.Summary(), run.stoppedAtPause())}
}

// adoptPolicy has this process keep to the share of the rate limits that the run was given.
func (f *Fleet) adoptPolicy(ctx context.Context, request *Request, policy Policy) error {
	if request.Policy = policy; policy.RateShare != f.rateShare {
		clear(f.sites)
		clear(f.regions)
	}
	_, err := f.home(ctx, *request)
	return err
}

// readHolds goes by the services' records, since the run's may be behind them.
func (f *Fleet) readHolds(ctx context.Context, run *Run) error {
	return f.eachRecord(ctx, run, Running, func(m *Member, record *orchestrator.Record) error {
		adopted := record.Release != nil && record.Release.ID == m.Hold.ReleaseID // from an earlier run
		if m.Hold = (Hold{}); adopted || m.began(record.Release) {
			m.Hold, m.underWay = holdAwaited(record), record.Release.Number
		}
		return nil
	})
}

// agreeToGoOn refuses if the run would be left to this process, and this one lacks something that it needs.
func (f *Fleet) agreeToGoOn(ctx context.Context, request Request, store Store, run *Run, question string) error {
	if missing := run.takeCommands(request); missing != nil {
		_, err := f.loadUnheld(ctx, store, run.Key)
		if _, held := errors.AsType[*HeldError](err); !held {
			return cmp.Or(err, fmt.Errorf("%w. Nothing was changed", missing))
		}
	}
	if f.Confirm != nil {
		if err := f.Confirm(ctx, question); err != nil {
			return orchestrator.Refuse("%w", err)
		}
	}
	if f.interrupted() {
		return errInterrupted
	}
	return nil
}

// takeCommands gives the members what is never stored. Only the request's own commands are ever run.
func (r *Run) takeCommands(request Request) (missing error) {
	given := map[string]orchestrator.Spec{}
	for _, s := range request.Services {
		given[s.Label()] = s.Spec
	}
	for _, m := range r.Members {
		var err error
		m.Spec, err = m.Spec.WithCommandsOf(given[m.Label()])
		if stillNeeded := !m.State.Over() && r.Abort == ""; stillNeeded {
			missing = cmp.Or(missing, err)
		}
	}
	return missing
}
