package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/deploy/timeline"
	"github.com/cutover/cutover/orchestrator"
)

// step is a time that the release spent on one step, or on undoing it.
type step struct {
	Intent, Result, At, Took string
	// NoReturn marks the first that cannot be undone.
	NoReturn bool
	span     timeline.Span
	// index is the planned step's, or -1 for an undo or a wait for a person.
	index int
}

// The results of a step, which are classes in the style sheet too.
const (
	done     = "done"
	failed   = "failed"
	undone   = "undone"
	stopped  = "stopped"
	underWay = "ongoing"
)

func stepsOf(r *cutover.Release, course *timeline.Timeline, end int) (steps []step) {
	spans := course.Steps.Spans(end)
	for i, span := range spans {
		index, undoing := timeline.ParseStep(span.Value)
		s := step{
			Intent: "wait for a person",
			Result: stopped,
			At:     clock(span.From),
			Took:   lasting(span.Until - span.From),
			span:   span,
			index:  -1,
		}
		last, next := i == len(spans)-1, ""
		if !last {
			next = spans[i+1].Value
		}
		nextIndex, turnsBack := timeline.ParseStep(next)
		justFailed := undoing && i > 0 && spans[i-1].Value == timeline.Step(index, false)
		switch {
		case span.Value == timeline.Stopped && last && r.State == orchestrator.StateNeedsPerson:
			s.Took = ""
		case span.Value == timeline.Stopped:
		case index < 0 || index >= len(r.Plan.Steps):
			continue
		case justFailed && nextIndex >= 0 && span.Until == span.From:
			continue // the step that failed had nothing to take back
		case undoing:
			s.Intent, s.Result = cmp.Or(r.Plan.Steps[index].Undoing, "undo: "+r.Plan.Steps[index].Intent), undone
		default:
			s.Intent, s.Result, s.index = r.Plan.Steps[index].Intent, done, index
			s.NoReturn = index == r.Plan.NoReturn && index > 0 &&
				!slices.ContainsFunc(steps, func(s step) bool { return s.NoReturn })
			if turnsBack && !r.Aborted {
				s.Result = failed
			} else if turnsBack {
				s.Result = stopped
			}
		}
		switch {
		case next == timeline.Stopped:
			s.Result = stopped
		case last && r.Ended.IsZero():
			s.Result = underWay
		case r.MissedAHook() && endsRelease(r, index, undoing):
			s.Result = failed
		}
		steps = append(steps, s)
	}
	if r.Plan.Batches > 1 && r.Plan.Batches <= mostNumberedBatches {
		numberBatches(steps)
	}
	return steps
}

// endsRelease reports whether it is the last step of either way, where the live or the rolled-back hooks run.
func endsRelease(r *cutover.Release, index int, undoing bool) bool {
	if undoing {
		return index == 0
	}
	return index == len(r.Plan.Steps)-1
}

// mostNumberedBatches is how many a timeline surely keeps. Of more it drops the briefest, and numbers would be wrong.
const mostNumberedBatches = 25

// numberBatches says of each step that repeats which batch it was for.
func numberBatches(steps []step) {
	batches, batch, first, last := make([]int, len(steps)), 1, math.MaxInt, -1
	for i, s := range steps {
		if wentBack := i > 0 && s.index >= 0 && s.index < steps[i-1].index; wentBack {
			batch, first, last = batch+1, min(first, s.index), max(last, steps[i-1].index)
		}
		batches[i] = batch
	}
	for i, s := range steps {
		if first <= s.index && s.index <= last {
			steps[i].Intent = fmt.Sprintf("batch %d: %s", batches[i], s.Intent)
		}
	}
}

func stepChart(on axis, steps []step, course *timeline.Timeline) chart {
	c := chart{Title: "Steps", axis: on}
	for _, s := range steps {
		if s.NoReturn {
			c.Rows = append(c.Rows, row{Class: "divider", Label: "point of no return"})
		}
		c.Rows = append(
			c.Rows,
			row{
				Class: "step " + s.Result,
				Label: s.Intent,
				Aside: s.Took,
				Bars:  []bar{on.bar(s.span, s.Result, s.Result)},
			},
		)
	}
	if len(course.TakenOver) > 0 {
		takeOvers := row{Label: "another process took over", Aside: fmt.Sprint(len(course.TakenOver), "×")}
		for _, at := range course.TakenOver {
			takeOvers.Bars = append(takeOvers.Bars, on.bar(timeline.Span{From: at, Until: at}, stopped, "taken over"))
		}
		c.Rows = append(c.Rows, takeOvers)
	}
	return c
}
