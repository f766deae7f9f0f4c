package fleet

import (
	"context"
	"errors"

	"github.com/cutover/cutover/internal/app"
	"github.com/cutover/cutover/internal/aws/ratelimit"
	"github.com/cutover/cutover/orchestrator"
)

// This file has what a process does that has not begun the run.

// Standing is one service's part of a Survey.
type Standing struct {
	Service
	// Status is nil with an Err.
	Status *orchestrator.Status
	Err    error
}

// Survey describes each service, and returns their latest run, if they have had one. It changes nothing.
func (f *Fleet) Survey(ctx context.Context, request Request) ([]Standing, *Run, error) {
	run, _, err := f.latest(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	members, err := request.members()
	if err == nil {
		err = f.open(ctx, members)
	}
	if err != nil {
		return nil, nil, err
	}
	standings := make([]Standing, len(members))
	f.each(len(members), plansAtOnce*len(f.regions), func(i int) {
		m, s := members[i], f.sites[members[i].Place]
		engine := s.account.Engine(
			orchestrator.Config{Playbook: app.Playbook(s.reads.ForSurveys()), OnEvent: f.OnEvent},
		)
		status, err := engine.Status(ratelimit.With(ctx, ratelimit.Patient), m.Name())
		if errors.Is(err, orchestrator.ErrNoRelease) {
			status, err = &orchestrator.Status{Service: m.Name()}, nil // it has yet to have its first release
		}
		standings[i] = Standing{m.Service, status, err}
	})
	return standings, run, nil
}

func (f *Fleet) latest(ctx context.Context, request Request) (run *Run, store Store, err error) {
	home, err := f.home(ctx, request)
	if err != nil {
		return nil, store, err
	}
	err = f.retry(ctx, timeoutBeforeRelease, func() (err error) {
		run, err = home.runs.Load(ctx, request.Key())
		return err
	})
	if run != nil && len(run.Members) == 0 {
		run = nil
	}
	return run, home.runs, err
}

// ErrNoRun is a refusal. Promote and Resume also have it in their chain when the latest run has ended.
var ErrNoRun = orchestrator.Refuse(
	"just these services have had no run together: name the same ones as its deploy did, and check the region and --table",
)

// Follow shows the latest run until it ends, and returns what its Deploy would.
func (f *Fleet) Follow(ctx context.Context, request Request) (*Run, error) {
	return f.follow(ctx, request, "", func(*Run) bool { return false })
}

var errReplaced = verdict{orchestrator.ErrBusy, "another run of these services has replaced this one"}

// follow keeps to the run with that id, if one is given. It also returns once enough says so of a run that is held.
func (f *Fleet) follow(ctx context.Context, request Request, id string, enough func(*Run) bool) (*Run, error) {
	for shown := (*Run)(nil); ; {
		run, _, err := f.latest(ctx, request)
		switch {
		case err != nil:
			return shown, err
		case run == nil && shown == nil:
			return nil, ErrNoRun
		case run == nil, id != "" && run.ID != id:
			return nil, errReplaced
		case shown == nil && f.OnPlan != nil:
			f.OnPlan(run)
		}
		for i, m := range run.Members {
			if shown == nil {
				break
			}
			if before := shown.Members[i]; m.State != before.State || m.Message != before.Message {
				f.emit(m.Event(f.Clock.Now()))
			}
		}
		if f.waitsWith(run) && (shown == nil || !f.waitsWith(shown) || shown.PauseID() != run.PauseID()) {
			f.emit(run.PauseEvent())
		}
		switch shown, id = run, run.ID; {
		case !run.Ended.IsZero():
			return run, run.Err()
		case run.Deserted(f.Clock.Now()):
			return run, errStopped
		case enough(run):
			return run, nil
		}
		if err := f.Clock.Sleep(ctx, listenEvery); err != nil {
			return run, err
		}
	}
}

// waitsWith reports whether this command is to sit out a pause of a run that another process holds.
func (f *Fleet) waitsWith(run *Run) bool {
	return !f.returns && run.Held(f.Clock.Now()) && run.NeedsPromote(f.Clock.Now())
}

var errStopped = errors.New("the fleet run is unfinished, and no process is running it: run its deploy again to go on")

// Abort has no more of a run's releases begin, rolls back those under way, and
// waits for that. A live holder does the work; if there is none, Abort does.
func (f *Fleet) Abort(ctx context.Context, request Request) (*Run, error) {
	run, store, err := f.latest(ctx, request)
	switch {
	case err != nil:
		return nil, err
	case run == nil:
		return nil, ErrNoRun
	case !run.Ended.IsZero():
		return nil, orchestrator.Refuse(
			"nothing to abort: the run has ended, with %s. To take a service back, use `cutover rollback SERVICE`",
			run.Summary())
	}
	if f.Confirm != nil {
		question := "Unfinished: a run with " + run.Summary() + ". Stop it, and roll back the releases under way?"
		if err := f.Confirm(ctx, question); err != nil {
			return nil, orchestrator.Refuse("%w", err)
		}
	}
	actor := f.actor(ctx, f.sites[request.Home()])
	err = f.retry(ctx, timeoutBeforeRelease, func() error {
		stored, err := store.head(ctx, run.Key)
		stillToAsk := stored != nil && stored.ID == run.ID && stored.Abort == ""
		if err != nil || !stillToAsk {
			return err
		}
		stored.Abort, stored.AbortedBy = "aborted from "+f.process, actor
		return store.saveHead(ctx, stored)
	})
	if err == nil {
		run, err = f.Follow(ctx, request)
	}
	if errors.Is(err, errStopped) {
		_ = run.takeCommands(request) // a rolled-back hook that it lacks is reported as skipped
		var r *runner
		if r, err = f.takeOver(ctx, store, run); err == nil {
			err = r.drive(ctx)
		}
	}
	stopped := errors.Is(err, orchestrator.ErrRolledBack) || errors.Is(err, orchestrator.ErrRefused)
	if run != nil && !run.Ended.IsZero() && stopped {
		return run, nil // which is what was asked for
	}
	return run, err
}
