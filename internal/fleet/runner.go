package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cutover/cutover/internal/aws/headroom"
	"github.com/cutover/cutover/orchestrator"
)

// How long a command keeps trying the run's own calls.
const (
	timeoutBeforeRelease = 25 * time.Second
	timeoutDuringRelease = 3 * time.Minute
)

const (
	tickEvery = 500 * time.Millisecond
	// listenEvery spaces out the reading of the run, where an abort may have been asked for.
	listenEvery = 2 * time.Second
	// reviewEvery spaces out the pass over every waiting member when nothing has happened.
	reviewEvery = 5 * time.Second
)

// runner moves a run whose lease it holds.
type runner struct {
	*Fleet
	run   *Run
	store Store
	owner string
	lease time.Duration

	index map[*Member]int
	named map[string]*Member
	// running holds the Running members, oldest first. Those that a goroutine attends have a worker.
	running []*Member
	workers map[*Member]*worker
	// unsaved holds the numbers of the pages that have changed.
	unsaved map[int]bool

	listened, reviewed time.Time
	// rollBackReason is why running releases are rolled back, if they are.
	rollBackReason string
	// rateLimited says that a member is kept waiting only by the rate limits.
	rateLimited bool
	// shownPause is the id of the last pause that this process has spoken of.
	shownPause string
	// leaving lets the workers return at their pauses.
	leaving atomic.Bool
}

func (f *Fleet) newRunner(run *Run, store Store, owner string) *runner {
	r := &runner{
		Fleet: f, run: run, store: store, owner: owner, lease: time.Minute, listened: f.Clock.Now(),
		index: map[*Member]int{}, named: map[string]*Member{}, workers: map[*Member]*worker{}, unsaved: map[int]bool{},
	}
	for i, m := range run.Members {
		r.index[m], r.named[m.Label()], r.lease = i, m, max(min(r.lease, m.Spec.Lease), 3*time.Second)
		if m.State == Running {
			r.running = append(r.running, m)
		}
	}
	if run.Execution != "" {
		r.lease = lambdaLease
	}
	return r
}

// advance does one bounded round: it takes in what has ended, admits what fits,
// saves, and only then sets releases going. It never sleeps.
func (r *runner) advance(ctx context.Context) (done bool, err error) {
	if err := r.listen(ctx); err != nil {
		return false, err
	}
	r.collect()
	if r.rateLimited || r.since(r.reviewed) >= reviewEvery {
		if !r.run.Paused() {
			r.measureRegions(ctx)
		}
		r.admit(ctx)
	}
	r.passAnswerOn(ctx)
	r.noteStall()
	r.unmarkUnused(ctx)
	hasWorkLeft := func(m *Member) bool { return !m.State.Over() || m.Marked != "" }
	if len(r.running) == 0 && !r.reviewed.IsZero() && !slices.ContainsFunc(r.run.Members, hasWorkLeft) {
		r.run.Ended = r.Clock.Now()
	}
	if err := r.save(ctx, !r.run.Ended.IsZero()); err != nil {
		return false, err
	}
	if err := r.keepPause(ctx); err != nil {
		return false, err
	}
	r.launch(ctx)
	return !r.run.Ended.IsZero(), nil
}

// listen finds out whether the run is still this process's, and whether it is to stop.
func (r *runner) listen(ctx context.Context) error {
	if r.run.Abort == "" && r.interrupted() {
		r.abort("interrupted on "+r.process, r.actor(ctx, r.sites[r.run.Members[0].Place]))
		r.say(orchestrator.EventNotice,
			"interrupted: no more releases begin, and those under way are rolled back. A second Ctrl-C stops at once")
	}
	if r.since(r.listened) < listenEvery {
		return nil
	}
	stored, err := r.store.head(ctx, r.run.Key)
	switch {
	case err != nil:
		return err
	case stored == nil || stored.ID != r.run.ID || stored.Lease.Owner != r.owner:
		return verdict{
			orchestrator.ErrBusy,
			"another process has taken the fleet run over, or deleted it: see `cutover status`",
		}
	case stored.Abort != "" && r.run.Abort == "":
		r.abort(stored.Abort, stored.AbortedBy)
	}
	r.hearAnswer(stored)
	r.run.Revision, r.listened = stored.Revision, r.Clock.Now()
	return nil
}

func (r *runner) abort(reason string, by *orchestrator.Actor) {
	r.run.AbortedBy = by
	r.run.Abort, r.run.Saved, r.reviewed = reason, time.Time{}, time.Time{}
}

// save renews the lease first, and has the run end only after its members have.
func (r *runner) save(ctx context.Context, last bool) error {
	if !last && r.since(r.run.Saved) >= r.lease/3 {
		if err := r.saveHead(ctx, r.lease); err != nil {
			return err
		}
	}
	numbers := slices.Sorted(maps.Keys(r.unsaved))
	errs := make([]error, len(numbers))
	r.each(len(numbers), 8, func(i int) { errs[i] = r.store.savePage(ctx, r.run, numbers[i]) })
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	if clear(r.unsaved); last {
		return r.saveHead(ctx, 0)
	}
	return nil
}

func (r *runner) saveHead(ctx context.Context, lease time.Duration) error {
	for {
		now := r.Clock.Now()
		r.run.Saved, r.run.Lease = now, orchestrator.Lease{Owner: r.owner, Process: r.process, Expires: now.Add(lease)}
		err := r.store.saveHead(ctx, r.run)
		if err == nil {
			for _, warning := range r.store.table.Warnings() {
				r.say(orchestrator.EventNotice, "%s", warning)
			}
			return nil
		}
		if r.run.Saved, r.listened = (time.Time{}), (time.Time{}); !errors.Is(err, orchestrator.ErrConflict) {
			return err
		}
		if err := r.listen(ctx); err != nil {
			return err
		}
	}
}

func (r *runner) launch(ctx context.Context) {
	pollCalls := map[*region]int{}
	for _, m := range r.running {
		pollCalls[r.regionOf(m)] += m.Need.Of(headroom.Resource{Kind: headroom.Polls})
	}
	for region, sum := range pollCalls {
		region.load.pollCalls.Store(int64(sum))
	}
	for _, m := range r.running {
		w, working := r.workers[m]
		if !working && (r.leaving.Load() || r.Clock.Now().Before(m.Due)) {
			continue
		}
		if !working {
			w = r.newWorker(m, r.run.Execution)
			w.earlier = r.liveBefore(m)
			w.actor, w.mayReturn, r.workers[m] = r.run.actorFor(m), r.leaving.Load, w
		}
		if r.rollBackReason != "" && !m.Reverting {
			w.abortedBy.Store(r.run.AbortedBy)
			w.rollBackReason.CompareAndSwap(nil, new(r.rollBackReason))
		}
		if !working {
			w.start(ctx)
		}
	}
}

func (r *runner) awaitWorkers() {
	for _, m := range r.running {
		if w := r.workers[m]; w != nil {
			w.wait()
		}
	}
}

func (r *runner) regionOf(m *Member) *region { return r.sites[m.Place].region }

func (r *runner) touch(m *Member) { r.unsaved[r.index[m]/pageSize] = true }

// set is the one place where a member's state changes.
func (r *runner) set(m *Member, state State, message string) {
	if m.State == state && m.Message == message {
		return
	}
	if m.State != state {
		r.reviewed, m.Due, m.FailingSince, m.Doubled = time.Time{}, time.Time{}, time.Time{}, false
		m.Hold = Hold{}
		r.running = slices.DeleteFunc(r.running, func(other *Member) bool { return other == m })
		switch {
		case state == Running:
			r.running, m.Began, m.Ended = append(r.running, m), r.Clock.Now(), time.Time{}
			m.Approval = r.run.approvalOf(m)
		case state.Over():
			m.Ended = r.Clock.Now()
		}
	}
	m.State, m.Message = state, clip(message)
	r.touch(m)
	r.emit(m.Event(r.Clock.Now()))
}
