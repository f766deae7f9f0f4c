package fleet

import (
	"context"
	"slices"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

// This file has how an approval reaches a run. Promote stores it in one write,
// and whoever holds the run, now or after a kill, passes it on to the releases.

// Answer is the latest approval of a run.
type Answer struct {
	// Pauses holds the ids of all that have been approved, of which this is the last.
	Pauses []string `json:"pauses"`
	// Pipelines has a Which.askedBy for each of those that a pipeline approved by a release's number.
	Pipelines []string `json:"pipelines,omitempty"`
	// Holds has the key of each Hold that may end.
	Holds    []string              `json:"holds,omitempty"`
	Decision orchestrator.Decision `json:"decision"`
}

// mostAnswered is how many pauses a run remembers, so as to know a repeated promote from a mistyped one.
const mostAnswered = 500

func (a *Answer) approves(hold Hold) bool { return a != nil && slices.Contains(a.Holds, hold.key()) }

func (a *Answer) pauses() []string {
	if a == nil {
		return nil
	}
	return a.Pauses
}

func (a *Answer) pipelines() []string {
	if a == nil {
		return nil
	}
	return a.Pipelines
}

// remembering adds to a list of earlier answers, and drops the oldest.
func remembering(earlier []string, latest string) []string {
	if latest == "" {
		return earlier
	}
	return append(slices.Clone(earlier[max(len(earlier)-mostAnswered, 0):]), latest)
}

// answer approves what waited in the run as it was shown, and never anything that has come since.
func (f *Fleet) answer(ctx context.Context, store Store, shown *Run, which Which, actor *orchestrator.Actor) error {
	id, earlier := shown.PauseID(), shown.Answer.pauses()
	answer := &Answer{Pauses: remembering(earlier, id)}
	answer.Pipelines = remembering(shown.Answer.pipelines(), which.askedBy(f.Actor))
	answer.Decision.Action = orchestrator.ActionApproved
	if actor != nil {
		answer.Decision.Actor = *actor
	}
	for _, m := range shown.Members {
		if m.isHeld() {
			answer.Holds = append(answer.Holds, m.Hold.key())
		}
	}
	return f.retry(ctx, timeoutBeforeRelease, func() error {
		stored, err := store.head(ctx, shown.Key)
		switch {
		case err != nil:
			return err
		case stored == nil || stored.ID != shown.ID:
			return errReplaced
		case stored.Abort != "" || !stored.Ended.IsZero() || slices.Contains(stored.Answer.pauses(), id):
			return nil // an abort outranks it
		case !slices.Equal(stored.Answer.pauses(), earlier):
			return verdict{orchestrator.ErrBusy, "another promote has answered the run meanwhile, " +
				"so this one approved nothing: see `" + shown.command("status") + "`"}
		}
		answer.Decision.Time = f.Clock.Now()
		if pause := stored.Pause; pause.unanswered() && pause.ID == id {
			if answer.Decision.Time.After(pause.Until) {
				return nil // and so does the deadline
			}
			pause.Approval = &answer.Decision
		}
		stored.Answer = answer
		return store.saveHead(ctx, stored)
	})
}

// hearAnswer takes in what promote has written to the stored run.
func (r *runner) hearAnswer(stored *Run) {
	if slices.Equal(stored.Answer.pauses(), r.run.Answer.pauses()) {
		return
	}
	// The next save tells promote that this process is alive.
	r.run.Answer, r.run.Saved, r.reviewed = stored.Answer, time.Time{}, time.Time{}
	if ours, theirs := r.run.Pause, stored.Pause; ours.unanswered() && theirs != nil && theirs.ID == ours.ID {
		ours.Approval = theirs.Approval
	}
}

// passAnswerOn asks each release that has been approved to go on. What fails is tried again in the next round.
func (r *runner) passAnswerOn(ctx context.Context) {
	answer := r.run.Answer
	due := slices.DeleteFunc(slices.Clone(r.running), func(m *Member) bool {
		return !m.isHeld() || !answer.approves(m.Hold) || m.promoted == m.Hold || r.rollBackReason != ""
	})
	r.each(len(due), plansAtOnce, func(i int) {
		m, store := due[i], r.sites[due[i].Place].account.Store
		record, err := store.Load(ctx, m.Name())
		if err != nil || holdOf(record.Release) != m.Hold {
			return
		}
		asked := record.AskToPromote(r.Clock.Now(), "promoted with its run", &answer.Decision.Actor)
		if asked && store.Save(ctx, record) == nil {
			m.promoted, m.Due = m.Hold, time.Time{}
		}
	})
}

// obeyed reports whether all that was approved has gone on.
func (r *Run) obeyed() bool {
	untold := r.Pause != nil && r.Pause.Approval != nil && r.Pause.Told != orchestrator.EventApproved
	stillHeld := func(m *Member) bool { return m.isHeld() && r.Answer.approves(m.Hold) }
	return !untold && !slices.ContainsFunc(r.Members, stillHeld)
}
