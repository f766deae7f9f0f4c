package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/internal/controller/lambdaclient"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the part of a run that the Lambda plays.

// lambdaLease is how long an execution may be silent before a sweep starts another.
const lambdaLease = 2 * time.Minute

// pausedTurnEvery spaces out the turns of a paused run, which may wait for days.
const pausedTurnEvery = 15 * time.Second

// Detach runs preflight, stores the run and has the Lambda's state machine take it on.
func (f *Fleet) Detach(ctx context.Context, request Request) (*Run, error) {
	home, err := f.home(ctx, request)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(request.Services, func(s Service) bool { return len(s.Spec.Checks) > 0 }); i >= 0 {
		return nil, orchestrator.Refuse("%s has a check, which the Lambda never runs: leave that out, or --detach",
			request.Services[i].Name())
	}
	for _, s := range request.Services {
		if len(s.Spec.Hooks) > 0 {
			return nil, orchestrator.Refuse("%s has a hook, which the Lambda never runs: leave that out, or --detach",
				s.Name())
		}
		if err := s.Spec.CheckMetricsForLambda(); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Name(), err)
		}
	}
	if f.ReturnAtPause {
		return nil, orchestrator.Refuse(
			"--detach returns before the pause, and --return-at-pause waits for it: give only one")
	}
	roles, err := f.otherStacks(ctx, request, home)
	if err != nil {
		return nil, err
	}
	r, err := f.prepare(ctx, request)
	held, isHeld := errors.AsType[*HeldError](err)
	inLambda := isHeld && held.run.Execution != "" && held.run.Abort == ""
	keepsPauses := inLambda && held.run.Policy.PauseBetween.covers(request.Policy.PauseBetween)
	if keepsPauses && held.run.Asked == request.asked() {
		return held.run, nil
	}
	if err != nil {
		return nil, err
	}
	if !r.run.Ended.IsZero() {
		return r.run, r.run.Err()
	}
	if err := r.checkLambdasAdmit(ctx); err != nil {
		return nil, err
	}
	if err := r.checkLambdasRead(ctx, home); err != nil {
		return nil, err
	}
	if r.run.Policy.PauseBetween != "" {
		pauses := func() error { return home.account.Lambda.PausesRuns(ctx) }
		if err := r.retry(ctx, timeoutBeforeRelease, pauses); err != nil {
			return nil, err
		}
	}
	r.run.Roles = roles
	if err := r.begin(ctx); err != nil {
		return r.run, err
	}
	err = r.markHandedOver(ctx)
	if err == nil {
		err = r.retry(ctx, timeoutBeforeRelease, func() error { return r.handOver(ctx, home.account.Lambda) })
	}
	if err != nil {
		r.run.Execution = ""
		return r.run, r.suspend(ctx, err)
	}
	return r.run, nil
}

// checkLambdasAdmit refuses a run with a group that the Lambda of its place may not release in place.
func (r *runner) checkLambdasAdmit(ctx context.Context) error {
	groups := map[*site][]string{}
	for _, m := range r.run.Members {
		if m.InPlace && !m.State.Over() {
			groups[r.sites[m.Place]] = append(groups[r.sites[m.Place]], m.Blue)
		}
	}
	for _, m := range r.run.Members {
		s := r.sites[m.Place]
		if len(groups[s]) == 0 {
			continue
		}
		admits := func() error { return s.account.Lambda.Admits(ctx, groups[s]...) }
		if err := r.retry(ctx, timeoutBeforeRelease, admits); err != nil {
			return err
		}
		delete(groups, s)
	}
	return nil
}

// checkLambdasRead refuses a run that uses what the Lambda at home, or that of a service's place, is too old for.
func (r *runner) checkLambdasRead(ctx context.Context, home *site) error {
	hasMetrics := func(spec orchestrator.Spec) bool { return len(spec.Metrics) > 0 }
	if err := r.checkLambdasHave(ctx, home, hasMetrics, (*lambdaclient.Link).ReadsMetrics); err != nil {
		return err
	}
	keepsFailed := func(spec orchestrator.Spec) bool { return spec.KeepFailed > 0 }
	return r.checkLambdasHave(ctx, home, keepsFailed, (*lambdaclient.Link).KeepsFailed)
}

func (r *runner) checkLambdasHave(
	ctx context.Context,
	home *site,
	needs func(orchestrator.Spec) bool,
	has func(*lambdaclient.Link, context.Context) error,
) error {
	asked := map[*site]bool{}
	for _, m := range r.run.Members {
		if !needs(m.Spec) || m.State.Over() {
			continue
		}
		for _, s := range []*site{home, r.sites[m.Place]} {
			if asked[s] {
				continue
			}
			asked[s] = true
			ask := func() error { return has(s.account.Lambda, ctx) }
			if err := r.retry(ctx, timeoutBeforeRelease, ask); err != nil {
				return err
			}
		}
	}
	return nil
}

// handOver saves first, so that an execution never finds a run that is not its own.
func (r *runner) handOver(ctx context.Context, link *lambdaclient.Link) error {
	run := r.run
	if run.Execution == "" {
		run.Execution = lambdaclient.ExecutionName("fleet", token())
	}
	run.Saved = r.Clock.Now()
	run.Lease = orchestrator.Lease{
		Owner:   r.owner,
		Process: stackProcess(run.Execution),
		Expires: run.Saved.Add(lambdaLease),
	}
	if err := r.store.saveHead(ctx, run); err != nil {
		return err
	}
	return link.Run(ctx, lambdaclient.Job{Execution: run.Execution, Fleet: run.Key})
}

func stackProcess(execution string) string { return "the Lambda (" + execution + ")" }

// Tick is the result of one Advance.
type Tick struct {
	// Done says that the execution has no more to do, and Outcome why.
	Done    bool
	Outcome string
	After   time.Duration
}

// Advance is one turn of a detached run: it takes each release that is due to
// its next wait, and admits what fits. It waits only for the rate limiter.
// Connect is asked only for the zero Place, which is the Lambda's own.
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
	f.Connect = run.connectFrom(config)
	if err := f.open(ctx, run.Members); err != nil {
		return Tick{}, err
	}
	r := f.newRunner(run, store, run.Lease.Owner)
	r.loadQuotas()
	done, err := r.advance(ctx)
	if done {
		r.notifyEnding(ctx)
		return Tick{Done: true, Outcome: run.Summary()}, nil
	}
	r.awaitWorkers()
	r.collect()
	if err == nil {
		err = r.save(ctx, false)
	}
	if err == nil {
		err = r.saveHead(ctx, r.lease)
	}
	return Tick{After: r.untilDue()}, err
}

// loadQuotas gives each region the quotas of the last turn, and has the run carry them to the next.
func (r *runner) loadQuotas() {
	kept := r.run.Quotas
	r.run.Quotas = map[string]*Quotas{}
	for place, region := range r.regions {
		if quotas := kept[place.where()]; quotas != nil && quotas.Headroom != nil {
			region.Quotas = quotas
		}
		r.run.Quotas[place.where()] = region.Quotas
	}
}

func (r *runner) untilDue() time.Duration {
	if r.rateLimited || r.reviewed.IsZero() {
		return 0
	}
	after := reviewEvery
	if r.run.Paused() {
		after = pausedTurnEvery
	}
	if len(r.running) > 0 {
		after = -r.since(slices.MinFunc(r.running, func(a, b *Member) int { return a.Due.Compare(b.Due) }).Due)
	}
	return max(after, 0)
}

// Revive starts a new execution for each detached run whose own has gone silent.
func (f *Fleet) Revive(ctx context.Context, link *lambdaclient.Link) error {
	config, err := f.Connect(ctx, Place{})
	if err != nil {
		return err
	}
	store := NewStore(config, f.Table)
	runs, err := store.Runs(ctx)
	for _, run := range runs {
		if run.Execution != "" && run.Ended.IsZero() && !run.Held(f.Clock.Now()) {
			run.Execution, run.Quotas = "", nil
			r := &runner{Fleet: f, run: run, store: store, owner: token()}
			if failed := r.handOver(ctx, link); failed != nil {
				err = errors.Join(err, fmt.Errorf("fleet run %s: %w", run.Key, failed))
			}
		}
	}
	return err
}
