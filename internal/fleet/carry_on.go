package fleet

import (
	"context"
	"errors"

	"github.com/cutover/cutover/orchestrator"
)

// This file takes a run on from wherever another process has brought it.

var errLeftAlone = errors.New("stopped watching; the run goes on")

// seeOn takes the run over as soon as it is deserted. Until then it follows it, or only waits to be obeyed.
func (f *Fleet) seeOn(ctx context.Context, request Request, store Store, seen *Run, follows bool) (*Run, error) {
	for {
		run, err := f.follow(ctx, request, seen.ID, func(run *Run) bool {
			atPause := f.returns && run.NeedsPromote(f.Clock.Now())
			holderLives := !run.Saved.Equal(seen.Saved)
			obeyed := holderLives && run.obeyed() && run.Abort == "" && run.PauseID() == ""
			return atPause || obeyed && !follows || f.interrupted()
		})
		if err == nil && run.Ended.IsZero() {
			return run, f.leaveToHolder(run)
		}
		if !errors.Is(err, errStopped) {
			return run, err
		}
		if missing := run.takeCommands(request); missing != nil {
			// This is no refusal, since an approval may have been stored.
			return run, errors.New("the process that held the run has gone, and " + missing.Error())
		}
		r, err := f.takeOver(ctx, store, run)
		if err == nil {
			return run, r.drive(ctx)
		}
		if !errors.Is(err, orchestrator.ErrBusy) {
			return run, err
		}
	}
}

// leaveToHolder says the last words of a command that returns while another process holds the run.
func (f *Fleet) leaveToHolder(run *Run) error {
	watcher := orchestrator.WatcherProcess
	if run.Execution != "" {
		watcher = orchestrator.WatcherLambda
	}
	switch {
	case run.NeedsPromote(f.Clock.Now()):
		f.emit(run.returnedEvent(watcher))
	case f.interrupted():
		return errLeftAlone
	default:
		f.emit(orchestrator.Event{
			Type: orchestrator.EventDetached, Message: run.Lease.Process + " goes on with the run, which may yet fail.",
			Advice: []orchestrator.Advice{{To: "see it to its end", Command: run.command("status") + " --follow"}},
		})
	}
	return nil
}

// takeOver gets the lease of a deserted run.
func (f *Fleet) takeOver(ctx context.Context, store Store, run *Run) (*runner, error) {
	run.Quotas, run.Execution = nil, ""
	r := f.newRunner(run, store, token())
	if err := f.open(ctx, run.Members); err != nil {
		return nil, err
	}
	return r, r.begin(ctx)
}
