package fleet

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/ratelimit"
	"github.com/cutover/cutover/orchestrator"
)

// This file decides when a release polls its targets' health again.

const (
	// watchEvery keeps up the watch that lets a green that never served go without draining.
	watchEvery = 7 * time.Second
	// rarest is the longest that a green which serves goes unseen.
	rarest = 15 * time.Second
	// longestRound bounds the running releases: a poll of each must fit in it.
	longestRound = 10 * time.Second
)

// load is what the workers in a region tell each other.
type load struct {
	// pollCalls is the calls that one poll of every running release takes.
	pollCalls atomic.Int64
	// quickest is the least time in which a green has been found healthy.
	quickest atomic.Int64
}

func (r *region) mostPollCalls() int { return int(r.limiter.HealthRate() * longestRound.Seconds()) }

// poll is a worker's latest call of a step.
type poll struct {
	step            int
	undoing, costly bool
	failed, renewed bool
	next            time.Time
	waiting         string
}

type action = func(context.Context, *orchestrator.Run) (orchestrator.Progress, error)

func (w *worker) throttled(act action) action {
	if act == nil {
		return nil
	}
	return func(ctx context.Context, run *orchestrator.Run) (orchestrator.Progress, error) {
		release, last := run.Release, &w.poll
		w.stepping.Store(true)
		w.hold.Store(new(holdOf(release)))
		if release.Undoing || release.Step >= release.Plan.NoReturn {
			w.doubled.Store(false)
		}
		// Returning has the lease renewed, so that never waits behind the step's calls.
		if left := last.next.Sub(run.Now()); left > 0 && last.step == release.Step && last.undoing == release.Undoing {
			return orchestrator.Progress{After: left}, nil
		}
		leaseAtRisk := run.RenewalDue() && w.site.limiter.Backlog() > release.Spec.Lease/10
		if leaseAtRisk && !last.failed && !last.renewed {
			last.renewed = true
			return orchestrator.Progress{}, nil
		}
		if release.Undoing || release.Plan.Kind == orchestrator.KindRollback {
			ctx = ratelimit.With(ctx, ratelimit.Urgent)
		}
		// A step that is repeated keeps its place. At the back of a long queue, each try would grow too old to act on.
		ctx = ratelimit.Since(ctx, cmp.Or(release.FailingSince, run.Now()))
		*last = poll{step: release.Step, undoing: release.Undoing}
		progress, err := act(ctx, run)
		if last.failed, last.waiting = err != nil, run.Shown().Waiting; err == nil {
			w.learn(run, progress)
		}
		if err == nil && progress.After > 0 && last.costly {
			progress.After = w.site.nextPoll(run, progress.After)
			last.next = run.Now().Add(progress.After)
		}
		return progress, err
	}
}

func greenOf(run *orchestrator.Run) orchestrator.GroupState {
	plan := run.Release.Plan
	for _, group := range run.Shown().Groups {
		isGreen := group.Name == plan.Green
		if plan.InPlace {
			isGreen = group.Role == "green"
		}
		if isGreen {
			return group
		}
	}
	return orchestrator.GroupState{}
}

func booting(release *orchestrator.Release) bool {
	return release.StepName() == "wait-health" && !release.Undoing
}

func (w *worker) learn(run *orchestrator.Run, progress orchestrator.Progress) {
	release, green, quickest := run.Release, greenOf(run), &w.site.load.quickest
	// In place, old instances may end between one batch and the next, so it is never sure that both sides run.
	bothSidesStay := !release.Plan.InPlace && !release.Undoing && release.Step < release.Plan.NoReturn
	if bothSidesStay && green.Desired > 0 {
		w.doubled.Store(max(len(green.Instances), green.Healthy) >= green.Desired)
	}
	took := int64(run.Now().Sub(release.Started))
	isQuickest := quickest.Load() == 0 || took < quickest.Load()
	if booting(release) && progress.Done && isQuickest {
		quickest.Store(took)
	}
}

// nextPoll is soon when an answer is likely, and otherwise only often enough to
// notice a green that dies. Both stretch with the number of running releases.
func (r *region) nextPoll(run *orchestrator.Run, asked time.Duration) time.Duration {
	round := time.Duration(float64(r.load.pollCalls.Load()) / r.limiter.HealthRate() * float64(time.Second))
	soon := min(max(asked, round), rarest)
	seldom := min(max(soon, min(4*round, watchEvery), 2*round), rarest)
	now, until, green := run.Now(), run.Shown().Until, greenOf(run)
	next, likely := soon, until
	switch {
	case booting(run.Release):
		boot := time.Duration(r.load.quickest.Load())
		if seldom > watchEvery && boot > 0 {
			seldom = time.Minute // the watch is lost anyway, so no call is spent on it
		} else {
			boot -= boot / 10
		}
		likely = run.Release.Started.Add(boot)
		inService := func(i orchestrator.InstanceState) bool { return i.Lifecycle == cloud.InService }
		if !slices.ContainsFunc(green.Instances, inService) {
			likely = later(likely, now.Add(min(seldom, rarest)))
		}
	case green.Healthy < green.Desired && !run.Release.Undoing:
		return asked // it may be dying
	}
	if likely.After(now) {
		next = max(min(seldom, likely.Sub(now)), asked)
	} else if run.Release.Undoing {
		next = asked
	}
	if until.After(now) {
		next = min(next, until.Sub(now))
	}
	return next
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
