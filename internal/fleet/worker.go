package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cutover/cutover/internal/aws/headroom"
	"github.com/cutover/cutover/internal/retry"
	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

// worker is a goroutine that takes one member's release on: to its ending in a
// command, and to its next wait in the Lambda. Other goroutines touch only its atomic fields.
type worker struct {
	fleet *Fleet
	site  *site
	// member is a copy.
	member Member
	// execution is set in the Lambda.
	execution   string
	inPreflight bool
	earlier     liveRegions
	// mayReturn says whether it is to leave its release at a pause.
	mayReturn func() bool
	actor     orchestrator.Actor

	// rollBackReason is why its release is to be rolled back, if it is.
	rollBackReason    atomic.Pointer[string]
	abortedBy         atomic.Pointer[orchestrator.Actor]
	stepping, doubled atomic.Bool
	hold              atomic.Pointer[Hold]
	result            atomic.Pointer[result]
	wait              func()

	watcher orchestrator.Watcher
	planned bool
	need    headroom.Need
	poll    poll
}

// result is how a worker ended.
type result struct {
	release *orchestrator.Release
	err     error
}

var (
	errOutgrown = orchestrator.Refuse("it needs more quota than it was admitted with")
	errNotBegun = orchestrator.Refuse("it had not begun")
)

// followEvery spaces out the polls of a release of ours that another process has taken over.
const followEvery = 5 * time.Second

func (f *Fleet) newWorker(m *Member, execution string) *worker {
	w := &worker{fleet: f, site: f.sites[m.Place], member: *m, execution: execution}
	w.doubled.Store(m.Doubled)
	return w
}

// commands is for Plan, Deploy, Resume and Rollback. In the Lambda, they return at the release's first wait.
func (w *worker) commands() *orchestrator.Engine {
	return w.engine(orchestrator.Config{PassTo: w.execution})
}

func (w *worker) engine(config orchestrator.Config) *orchestrator.Engine {
	site := w.site
	config.Region = w.member.Region()
	config.Playbook, config.AbortReason = newPlaybook(w), w.abortReason
	config.Checks, config.RunCheck = w.member.Spec.Checks, w.fleet.RunCheck
	config.Hooks, config.RunHook = w.member.Spec.Hooks, w.fleet.RunHook
	config.Metrics = metric.OnlyGiven(w.member.Spec.Metrics)
	config.ReturnAtPause, config.MayReturn = w.fleet.returns, w.mayReturn
	config.Actor, config.Identify = w.actor, nobody
	config.Approval, config.AbortedBy = w.member.Approval, w.abortedBy.Load
	config.Claims = func(ctx context.Context) (orchestrator.Claims, error) {
		return site.reads.Claims(ctx, site.account.Store)
	}
	config.OnEvent = func(event orchestrator.Event) {
		if event.Type == orchestrator.EventReturned {
			w.watcher = event.Watcher // the run says it for all
		} else if !w.inPreflight || event.Type != orchestrator.EventPlan {
			w.emit(event)
		}
	}
	return site.account.Engine(config)
}

func (w *worker) emit(event orchestrator.Event) {
	event.Region = w.member.Region()
	w.fleet.emit(event)
}

func (w *worker) start(ctx context.Context) {
	w.wait = w.fleet.Clock.Go(func() {
		release, err := w.work(ctx)
		w.result.Store(&result{release, err})
	})
}

// work goes by the service's record, since the run's may be behind it.
func (w *worker) work(ctx context.Context) (*orchestrator.Release, error) {
	m := &w.member
	record, err := w.site.account.Store.Load(ctx, m.Name())
	if err != nil {
		return nil, retry.Unclassified(err) // no refusal, since an earlier worker may have begun the release
	}
	release := record.Release
	ours := m.began(release)
	// An approval must wait until the Lambda, which runs no check, has given way.
	if w.hold.Store(&Hold{}); ours && (w.execution != "" || !record.Lease.Stack) {
		w.hold.Store(new(holdOf(release)))
	}
	if ours && record.AskToAbort(w.abortReason()) {
		record.Request.Actor = w.abortedBy.Load()
		_ = w.site.account.Store.Save(ctx,
			record) // for a holder that is not this worker; if it fails, the next one asks
	}
	heldByThisExecution := w.execution != "" && record.Lease.Owner == w.execution
	if toAdvance := ours || heldByThisExecution; moving(release) && toAdvance {
		if release, err = w.goOn(ctx); errors.Is(err, orchestrator.ErrBusy) {
			err = &orchestrator.PassedOn{After: followEvery}
		}
		if moving(release) || release == nil {
			return release, err
		}
		ours = ours || release.State == orchestrator.StateNeedsPerson
	}
	switch {
	case ours:
		return release, nil
	case w.overtaken(record):
		return nil, verdict{
			orchestrator.ErrBusy,
			"another process has released " + m.Name() + " since its turn came: see `cutover history " + m.Name() + "`",
		}
	case m.Reverting:
		return w.commands().Rollback(ctx, m.Name())
	case m.Planned != nil:
		return w.commands().Apply(ctx, m.savedProposal())
	default:
		if err := w.earlier.stillServe(ctx); err != nil {
			return nil, err
		}
		return w.commands().Deploy(ctx, m.Spec)
	}
}

// overtaken reports whether to go on would undo another command's release.
func (w *worker) overtaken(record *orchestrator.Record) bool {
	switch m, release := &w.member, record.Release; {
	case release == nil:
		return false
	case m.Reverting:
		return release.Plan.Kind != orchestrator.KindRollback && m.Green != "" && m.superseded(m.Green, record)
	default:
		return release.Plan.Kind != orchestrator.KindRetire && release.Started.After(m.Began)
	}
}

// abortReason is why its release is to be rolled back, or "".
func (w *worker) abortReason() string { return *cmp.Or(w.rollBackReason.Load(), new("")) }

// began reports whether the release is the one that the member was admitted for.
func (m *Member) began(release *orchestrator.Release) bool {
	switch {
	case release == nil || release.Started.Before(m.Began):
		return false
	case m.Reverting:
		return release.Plan.Kind == orchestrator.KindRollback
	default:
		return release.Plan.Kind == orchestrator.KindDeploy && release.Spec.AMI == m.Spec.AMI &&
			release.Spec.LaunchTemplate == m.Spec.LaunchTemplate
	}
}

func (w *worker) goOn(ctx context.Context) (*orchestrator.Release, error) {
	if w.execution == "" {
		return w.commands().Resume(ctx, w.member.Name())
	}
	for engine := w.engine(orchestrator.Config{Execution: w.execution}); ; {
		switch tick, err := engine.Advance(ctx, w.member.Name()); {
		case err != nil:
			return nil, err
		case tick.Done && tick.Release != nil:
			w.emit(tick.Release.Ending(w.fleet.Clock.Now()))
			return tick.Release, nil
		case tick.Done, tick.After > 0:
			return nil, &orchestrator.PassedOn{After: tick.After}
		}
	}
}

func moving(release *orchestrator.Release) bool {
	return release != nil &&
		slices.Contains([]orchestrator.State{orchestrator.StateRunning, orchestrator.StateRollingBack}, release.State)
}
