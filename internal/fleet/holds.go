package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

// This file has the pauses of a run's releases, and the return of a command when only promote can help.

// Hold is where a member's own release waits for promote.
type Hold struct {
	Release   int       `json:"release"`
	ReleaseID string    `json:"release_id"`
	Step      int       `json:"step"`
	Share     int       `json:"share"`
	Until     time.Time `json:"until"`
}

// holdOf is zero unless the release waits for an answer.
func holdOf(release *orchestrator.Release) Hold {
	if !moving(release) || release.Undoing || release.Pause == nil || release.Pause.Promoted {
		return Hold{}
	}
	pause := release.Pause
	return Hold{release.Number, release.ID, release.Step, pause.Share, pause.Until.UTC()}
}

// holdAwaited is zero too if the record has an answer that its holder has yet to obey.
func holdAwaited(record *orchestrator.Record) Hold {
	if record.Request != nil {
		return Hold{}
	}
	return holdOf(record.Release)
}

func (h Hold) key() string { return fmt.Sprint(h.ReleaseID, "/", h.Step) }

func (m *Member) isHeld() bool { return m.State == Running && m.Hold != Hold{} }

// isPaused reports whether the member's release waits, and has had no answer.
func (r *Run) isPaused(m *Member) bool { return m.isHeld() && !r.Answer.approves(m.Hold) }

func (r *Run) pausedMembers() []*Member {
	return slices.DeleteFunc(slices.Clone(r.Members), func(m *Member) bool { return !r.isPaused(m) })
}

// PauseID stands for just what waits for promote now, and is "" if nothing does.
func (r *Run) PauseID() string {
	if r.Paused() {
		return r.Pause.ID
	}
	var keys []string
	for _, m := range r.pausedMembers() {
		keys = append(keys, m.Hold.key())
	}
	if len(keys) == 0 || r.Abort != "" {
		return ""
	}
	return pauseID(r.ID, keys...)
}

func pauseID(run string, parts ...string) string { return digest(append(parts, run))[:8] }

// NeedsPromote reports whether nothing of the run can go on without one.
func (r *Run) NeedsPromote(now time.Time) bool {
	if r.Paused() {
		return r.Pause.Told != "" && now.Before(r.Pause.Until)
	}
	return r.Stalled && r.allHeld(now)
}

// allHeld reports whether releases are under way, and each is paused with time left.
func (r *Run) allHeld(now time.Time) bool {
	moves := func(m *Member) bool { return m.State == Running && (!r.isPaused(m) || !now.Before(m.Hold.Until)) }
	return r.Abort == "" && slices.ContainsFunc(r.Members, r.isPaused) && !slices.ContainsFunc(r.Members, moves)
}

// noteHold takes in what the member's worker has last seen.
func (r *runner) noteHold(m *Member, w *worker) {
	if hold := w.hold.Load(); hold != nil && *hold != m.Hold {
		m.Hold = *hold
		r.touch(m)
	}
}

// noteStall follows a round of admissions.
func (r *runner) noteStall() {
	stalled := len(r.running) > 0 && r.rollBackReason == "" && r.run.allHeld(r.Clock.Now()) && !r.mayYetAdmit()
	if stalled != r.run.Stalled {
		r.run.Stalled, r.run.Saved = stalled, time.Time{}
	}
	r.leaving.Store(stalled && r.returns)
}

// mayYetAdmit reports whether a member waits for something that time alone may bring.
func (r *runner) mayYetAdmit() bool {
	if r.rateLimited || r.reviewed.IsZero() {
		return true
	}
	isReady := func(m *Member) bool { return m.State == Waiting && !m.Ready.IsZero() }
	justEnded := func(m *Member) bool { return !m.Began.IsZero() && r.since(m.Ended) < ruleRest+reviewEvery }
	placeFree := r.run.Policy.Parallel == 0 || len(r.running) < r.run.Policy.Parallel
	return placeFree && slices.ContainsFunc(r.run.Members, isReady) && slices.ContainsFunc(r.run.Members, justEnded)
}

// hasReturned reports whether the command is to end here, with every release's lease handed back.
func (r *runner) hasReturned() bool {
	return r.returns && len(r.workers) == 0 && r.run.NeedsPromote(r.Clock.Now())
}

func (r *runner) returnAtPause(ctx context.Context) error {
	event := r.run.returnedEvent(r.leastWatched())
	err := r.retry(ctx, timeoutBeforeRelease, func() error { return r.save(ctx, true) })
	if err != nil {
		return r.suspend(ctx, err)
	}
	r.emit(event)
	return nil
}

// leastWatched is the watcher of the paused release that is worst off.
func (r *runner) leastWatched() orchestrator.Watcher {
	worstFirst := []orchestrator.Watcher{
		orchestrator.WatcherNone, orchestrator.WatcherUnknown, orchestrator.WatcherProcess, orchestrator.WatcherLambda,
	}
	for _, watcher := range worstFirst {
		if slices.ContainsFunc(r.running, func(m *Member) bool { return m.watcher == watcher }) {
			return watcher
		}
	}
	return orchestrator.WatcherNone
}
