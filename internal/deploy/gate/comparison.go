package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/judge"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/internal/deploy/timeline"
	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

// This file has what the comparisons with blue have in common, whatever their counts come from:
// when to read, and what a finding means for the bake.

// EvidenceWait is how long past a bake its metrics are waited for.
const EvidenceWait = 5 * time.Minute

var gauges = map[judge.Finding]string{
	judge.TooLittle: timeline.Undecided,
	judge.Alike:     timeline.Passing,
	judge.Worse:     timeline.Failed,
}

// comparisons lists a bake's. A canary at weight 0 has no requests to compare.
func comparisons(spec orchestrator.Spec, st *state.State) (gates []Gate) {
	if st.Shift != nil && st.BakesCanary() {
		return nil
	}
	if spec.Compare && st.Shift != nil {
		gates = append(gates, byBalancer{st.Blue.Name})
	}
	// Without a blue that works, there is nothing to be worse than.
	if i := slices.IndexFunc(spec.Metrics, metric.Definition.Counts); i >= 0 && st.Blue != nil && st.BlueHealthy > 0 {
		gates = append(gates, byCounts{spec.Metrics[i]})
	}
	return gates
}

// PassesEarly reports whether --pass-early ends the bake now. A Spec with it has no other gate that decides.
func PassesEarly(env *step.Env) bool {
	var proven []bool
	for _, g := range comparisons(env.Spec, env.State) {
		switch g := g.(type) {
		case byBalancer:
			proven = append(proven, provenEarly(env, &env.Comparison))
		case byCounts:
			if !g.ReportOnly {
				proven = append(proven, provenEarly(env, &env.Baking.Counted))
			}
		}
	}
	return len(proven) > 0 && !slices.Contains(proven, false)
}

func provenEarly(env *step.Env, c *state.Comparison) bool {
	return env.Spec.PassEarly && c.Proven && c.Misses == 0
}

// comparison is one source of counts in one bake.
type comparison struct {
	*state.Comparison
	env    *step.Env
	window Window
	every  time.Duration
	// metric is zero for the load balancer's metrics.
	metric metric.Definition
}

func (c comparison) due() bool {
	if c.Waived || c.Finding == judge.Worse {
		return false
	}
	// The last word needs a read of its own, after the bake has ended.
	closing := c.Misses == 0 && c.env.Passed(c.window.Ends) && c.At.Before(c.window.Ends)
	return closing || c.env.Passed(c.Next)
}

// take stores the verdict of a read that began at that time.
func (c comparison) take(verdict judge.Verdict, asked time.Time) {
	wait := c.every
	if !asked.Before(c.window.Ends) {
		wait = min(wait, time.Minute) // the bake now waits for the data alone
	}
	*c.Comparison = state.Comparison{
		Finding: verdict.Finding, Words: verdict.Words, At: asked, Next: asked.Add(wait),
		Doubtful: verdict.Doubtful, Lacking: verdict.Lacking, Proven: verdict.Proven, Ledger: c.Ledger,
	}
	if c.metric.ReportOnly && c.Finding == judge.Worse {
		c.env.Report("Warning: %s%s. It is report_only, so the release goes on.", c.source(), c.Words)
	}
	reading := orchestrator.Reading{
		Verdict: gauges[c.Finding], Green: percentFailed(verdict.Green), Blue: percentFailed(verdict.Blue),
	}
	if c.Finding != judge.Alike {
		reading.Note = c.Words
	}
	c.show(reading)
}

func percentFailed(c judge.Count) *float64 {
	if c.Requests == 0 {
		return nil
	}
	return new(100 * c.Rate())
}

// miss backs off. Metrics are kept, so a later read makes up for this one.
func (c comparison) miss(cause error) {
	now, why := c.env.Now(), describe.Clip(cause.Error(), describe.LongestMessage)
	if c.Misses == 0 {
		c.MissedSince = now
	}
	const mostDoublings = 2
	c.Misses, c.Why = c.Misses+1, why
	c.Next = now.Add(max(min(c.every<<min(c.Misses-1, mostDoublings), longestBackoff), c.every))
	if failed, is := errors.AsType[*metric.Error](cause); is {
		c.Next = state.Later(c.Next, now.Add(failed.RetryAfter))
	}
	c.show(orchestrator.Reading{Verdict: timeline.Undecided, Note: why})
}

func (c comparison) show(reading orchestrator.Reading) {
	reading.Gate, reading.Unit = "comparison", "%"
	if c.metric.Name != "" {
		reading.Gate += " by " + c.metric.Name
	}
	if c.metric.ReportOnly {
		reading.Gate += " (report only)"
	}
	c.env.Run.Measure(reading)
}

// source begins a sentence.
func (c comparison) source() string {
	if c.metric.Name == "" {
		return ""
	}
	return "by the metric " + c.metric.Name + ", "
}

func (c comparison) where() string {
	if c.env.Shift == nil {
		return c.source()
	}
	return fmt.Sprintf("at %d%% of the traffic, %s", c.env.Shift.Share, c.source())
}

// limit is how long evidence is waited for. Reads that fail get all of that time, in each process.
func (c comparison) limit() time.Time {
	since := c.window.Ends
	if c.Misses > 0 {
		since = state.Later(state.Later(since, c.MissedSince), c.env.Run.Release.TakenOver)
	}
	return evidenceLimit(c.env.Spec, Window{Ends: since})
}

func (c comparison) result() Result {
	passed := Result{Verdict: Pass, Reason: c.source() + c.Words}
	readAtTheEnd, benefitOfDoubt := !c.At.Before(c.window.Ends), c.window.Ends.Add(EvidenceWait)
	enough := c.Finding == judge.Alike && c.Lacking == ""
	switch {
	case c.Waived, c.metric.ReportOnly && c.Finding != judge.Alike:
		return Result{Verdict: Pass}
	case c.metric.ReportOnly, provenEarly(c.env, c.Comparison):
		return passed
	case c.Finding == judge.Worse:
		return failed("%s%s", c.where(), c.Words)
	case enough && readAtTheEnd && (!c.Doubtful || !c.At.Before(benefitOfDoubt)):
		return passed
	case enough && c.Misses == 0 && !c.Doubtful:
		return Result{Verdict: Pending, Reason: "waiting for the last reading of the bake"}
	case enough && c.Misses == 0:
		reason := c.source() + "green's latest minutes look worse than blue's, so the next are awaited"
		return Result{Verdict: Pending, Reason: reason, Until: benefitOfDoubt}
	}
	return c.withoutEvidence(cmp.Or(c.Why, c.Lacking, c.Words))
}

func (c comparison) withoutEvidence(why string) Result {
	catchingUp := c.Misses == 0 && !c.Next.After(c.At)
	advice := "Give a higher traffic weight or a longer --bake"
	if c.metric.Name != "" {
		advice = "Check the metric's queries and its provider, or let green have more requests"
	}
	switch limit := c.limit(); {
	case !c.env.Passed(limit) || catchingUp:
		return Result{Verdict: Pending, Reason: c.source() + "not enough evidence yet: " + why, Until: limit}
	case c.env.Spec.NoEvidence == orchestrator.NoEvidenceProceeds:
		c.Waived = true
		c.env.Report("Warning: %sthere was not enough evidence to compare (%s), and --no-evidence says to proceed.",
			c.where(), why)
		return Result{Verdict: Pass, Reason: "going on without a comparison"}
	case c.metric.NeedsVouching() && !c.env.Run.Given(c.metric.Source):
		c.env.Run.Release.Inconclusive = true
		advice = "Give the same --metric to whatever goes on with a release"
	}
	return failed("%sthere was not enough evidence to compare: %s. %s, or give another --no-evidence",
		c.where(), why, advice)
}
