package fleet

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/internal/retry"
	"github.com/cutover/cutover/orchestrator"
)

// failureTimeout is how long a member's workers may keep failing before the run gives up on it.
const failureTimeout = 5 * time.Minute

// collect takes in the workers that have ended.
func (r *runner) collect() {
	for _, m := range slices.Clone(r.running) {
		w := r.workers[m]
		if w == nil {
			continue
		}
		ended := w.result.Load() != nil // first, so that its last hold is not missed
		if r.noteHold(m, w); ended {
			delete(r.workers, m)
			r.touch(m)
			r.applyResult(m, w, *w.result.Load())
		}
	}
}

func (r *runner) applyResult(m *Member, w *worker, l result) {
	now := r.Clock.Now()
	if m.Doubled = w.doubled.Load(); w.planned && w.stepping.Load() {
		m.Need.Even = w.need.Even && m.Need.Within(w.need)
	}
	switch passed, isPassed := errors.AsType[*orchestrator.PassedOn](l.err); {
	case isPassed:
		m.Due, m.FailingSince = now.Add(passed.After), time.Time{}
		if w.poll.waiting != "" {
			m.Message = clip(w.poll.waiting)
		}
	case l.release != nil && !moving(l.release):
		r.end(m, l)
	case l.err == nil && moving(l.release):
		m.watcher = w.watcher // it has returned at a pause
	case l.err == nil && m.Reverting:
		r.set(m, Reverted, "it had been rolled back already")
	case l.err == nil:
		r.set(m, UpToDate, "it serves what was asked for already")
	case errors.Is(l.err, errOutgrown):
		m.Need, r.regionOf(m).Measured = w.need, time.Time{}
		r.set(m, Waiting, "needs more quota than preflight found")
	case errors.Is(l.err, errWithdrawn):
		r.set(m, Skipped, l.err.Error())
	case errors.Is(l.err, errNotBegun):
		r.set(m, Skipped, r.rollBackReason)
	case errors.Is(l.err, orchestrator.ErrBusy):
		r.fail(m, Busy, l.err)
	case errors.Is(l.err, orchestrator.ErrNeedsPerson):
		r.fail(m, NeedsPerson, l.err)
	case retry.Halts(l.err):
		r.fail(m, Unfinished, l.err)
	case final(l.err):
		r.fail(m, Refused, l.err)
	case m.FailingSince.IsZero():
		m.FailingSince, m.Due = now, now.Add(followEvery)
		w.emit(orchestrator.Event{Type: orchestrator.EventRetry, Service: m.Name(), Message: l.err.Error()})
	case now.Sub(m.FailingSince) < failureTimeout:
		m.Due = now.Add(followEvery)
	default:
		r.fail(m, Unfinished, l.err)
	}
}

func (r *runner) fail(m *Member, state State, err error) {
	if state != Refused {
		r.spend(m)
	}
	if m.Reverting {
		r.set(m, NeedsPerson, fmt.Sprintf("%s went live, and could not go back with its wave: %v", m.Version, err))
	} else {
		r.set(m, state, err.Error())
	}
}

// end follows a release's own ending.
func (r *runner) end(m *Member, l result) {
	release := l.release
	ending, state := release.Ending(r.Clock.Now()), NeedsPerson
	m.Release, m.ReleaseID, m.Advice = release.Number, release.ID, release.Advice
	m.HookMissed = release.MissedAHook()
	succeeded, undone := release.State == orchestrator.StateSucceeded, release.State == orchestrator.StateRolledBack
	stoppedWithWave := release.Cause == r.rollBackReason && r.run.Abort == ""
	forItsWave := m.Reverting || stoppedWithWave
	switch {
	case errors.Is(l.err, orchestrator.ErrNeedsPerson):
	case succeeded && m.Reverting, undone && release.Plan.Kind == orchestrator.KindDeploy && forItsWave:
		state = Reverted
	case succeeded:
		state, m.Version, m.Green = Live, release.Plan.Version, release.Plan.Green
	case undone && !m.Reverting:
		state = RolledBack
		if release.Evidence != nil {
			m.Advice = []orchestrator.Advice{{To: "see the evidence", Command: "cutover history " + m.Name()}}
		}
		if kept := release.FailedInstance; kept != nil {
			m.Advice = append(m.Advice, kept.Session())
		}
	}
	if brokeEven := state != NeedsPerson && m.Need.Even; !undone && !brokeEven {
		r.spend(m)
	}
	r.set(m, state, ending.Message)
}

// spend takes the member's headroom off the quotas until a reading shows what it left.
func (r *runner) spend(m *Member) {
	region := r.regionOf(m)
	region.Headroom.Spend(m.Need)
	region.Outdated = true
}
