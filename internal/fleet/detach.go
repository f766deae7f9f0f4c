package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/internal/stack"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the part of a run that the stack plays.

// stackLease is how long an execution may be silent before a sweep starts another.
const stackLease = 2 * time.Minute

// Detach runs preflight, stores the run and has the stack's state machine take it on.
func (f *Fleet) Detach(ctx context.Context, request Request) (*Run, error) {
	home, err := f.home(ctx, request)
	if err == nil {
		err = f.checkDetach(ctx, request, home)
	}
	if err != nil {
		return nil, err
	}
	r, err := f.prepare(ctx, request)
	if held, is := errors.AsType[*HeldError](err); is && held.run.Execution != "" && held.run.Abort == "" && held.run.Asked == request.asked() {
		return held.run, nil
	}
	if err != nil {
		return nil, err
	}
	if !r.run.Ended.IsZero() {
		return r.run, r.run.Err()
	}
	if err := r.begin(ctx); err != nil {
		return r.run, err
	}
	err = r.markHandedOver(ctx)
	if err == nil {
		err = r.persist(ctx, patienceBefore, func() error { return r.handOver(ctx, home.link) })
	}
	if err != nil {
		r.run.Execution = ""
		return r.run, r.suspend(ctx, err)
	}
	return r.run, nil
}

func (f *Fleet) checkDetach(ctx context.Context, request Request, home *site) error {
	for _, s := range request.Services {
		site, err := f.site(ctx, s.Place)
		switch {
		case err != nil:
			return err
		case site.region != home.region:
			return orchestrator.Refuse("the stack works in its own account and region, and this fleet is in %s of %s and in %s of %s: detach each part by itself, or leave out --detach",
				home.place.Region, home.place.Account, site.place.Region, site.place.Account)
		case len(s.Spec.Checks) > 0:
			return orchestrator.Refuse("%s has a check, which the stack never runs: leave that out, or --detach", s.Name())
		}
	}
	return f.persist(ctx, patienceBefore, func() error { return home.link.Check(ctx) })
}

// handOver saves first, so that an execution never finds a run that is not its own.
func (r *runner) handOver(ctx context.Context, link *stack.Link) error {
	run := r.run
	if run.Execution == "" {
		run.Execution = stack.ExecutionName("fleet", token())
	}
	run.Saved, run.Lease = r.Clock.Now(), orchestrator.Lease{Owner: r.owner, Process: stackProcess(run.Execution), Expires: r.Clock.Now().Add(stackLease)}
	if err := r.store.saveHead(ctx, run); err != nil {
		return err
	}
	return link.Run(ctx, stack.Job{Execution: run.Execution, Fleet: run.Key})
}

func stackProcess(execution string) string { return "the stack (" + execution + ")" }

// Tick is the result of one Advance.
type Tick struct {
	// Done says that the execution has no more to do, and Outcome why.
	Done    bool
	Outcome string
	After   time.Duration
}

// Advance is one turn of a detached run: it takes each release that is due to
// its next wait, and admits what fits. It waits only for the rate limiter.
// Connect must answer the zero Place with the stack's own.
func (f *Fleet) Advance(ctx context.Context, key, execution string) (Tick, error) {
	config, err := f.Connect(ctx, Place{})
	if err != nil {
		return Tick{}, err
	}
	store := NewStore(config, f.Table)
	run, err := store.Load(ctx, key)
	switch {
	case err != nil:
		return Tick{}, err
	case run == nil || run.Execution != execution || len(run.Members) == 0:
		return Tick{Done: true, Outcome: "the run is no longer this execution's"}, nil
	case !run.Ended.IsZero():
		return Tick{Done: true, Outcome: run.Summary()}, nil
	}
	f.process, f.rateShare, f.lastUsed = stackProcess(execution), run.Policy.RateShare, run.Saved
	if err := f.open(ctx, run.Members); err != nil {
		return Tick{}, err
	}
	r := f.newRunner(run, store, run.Lease.Owner)
	region := r.regionOf(run.Members[0])
	if run.Books != nil && run.Books.Ledger != nil {
		region.Books = run.Books
	}
	run.Books = region.Books
	done, err := r.advance(ctx)
	if done {
		r.tellEnding(ctx)
		return Tick{Done: true, Outcome: run.Summary()}, nil
	}
	r.awaitFlights()
	r.collect()
	if err == nil {
		err = r.save(ctx, false)
	}
	if err == nil {
		err = r.saveHead(ctx, r.lease)
	}
	return Tick{After: r.untilDue()}, err
}

func (r *runner) untilDue() time.Duration {
	if r.hurried || r.reviewed.IsZero() {
		return 0
	}
	after := reviewEvery
	if len(r.running) > 0 {
		after = -r.since(slices.MinFunc(r.running, func(a, b *Member) int { return a.Due.Compare(b.Due) }).Due)
	}
	return max(after, 0)
}

// Revive starts a new execution for each detached run whose own has gone silent.
func (f *Fleet) Revive(ctx context.Context, link *stack.Link) error {
	config, err := f.Connect(ctx, Place{})
	if err != nil {
		return err
	}
	store := NewStore(config, f.Table)
	runs, err := store.Runs(ctx)
	for _, run := range runs {
		if run.Execution != "" && run.Ended.IsZero() && !run.Held(f.Clock.Now()) {
			run.Execution, run.Books = "", nil
			if failed := (&runner{Fleet: f, run: run, store: store, owner: token()}).handOver(ctx, link); failed != nil {
				err = errors.Join(err, fmt.Errorf("fleet run %s: %w", run.Key, failed))
			}
		}
	}
	return err
}
