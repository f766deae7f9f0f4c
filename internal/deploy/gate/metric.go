package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/internal/deploy/timeline"
	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

// metrics is --metric, for the definitions that hold a value to limits. They are one gate so that they are read together.
type metrics struct{ definitions []metric.Definition }

// withLimits leaves out the definitions that feed the comparison.
func withLimits(definitions []metric.Definition) []metric.Definition {
	return slices.DeleteFunc(slices.Clone(definitions), metric.Definition.Counts)
}

func (m metrics) Name() string {
	var names []string
	for _, d := range m.definitions {
		if d.ReportOnly {
			d.Name += " (report only)"
		}
		names = append(names, d.Name)
	}
	return "the metric " + describe.List(names)
}

func (metrics) Continuous() bool { return true }

// Evaluate returns no provider's error: the engine would stop watching health and the other gates for it.
func (m metrics) Evaluate(ctx context.Context, env *step.Env, window Window) (Result, error) {
	asked := env.Now()
	due := slices.DeleteFunc(slices.Clone(m.definitions), func(d metric.Definition) bool {
		return !watchOf(env, window, d).due(asked)
	})
	if len(due) > 0 {
		readings := readAll(ctx, env, window, due)
		if ctx.Err() != nil {
			return Result{}, ctx.Err()
		}
		for i, d := range due {
			watchOf(env, window, d).take(readings[i], asked)
		}
	}
	var results []Result
	for _, d := range m.definitions {
		results = append(results, watchOf(env, window, d).result())
	}
	return gravest(results), nil
}

// gravest is the first Fail, or else the first Pending, or else a Pass with every reason.
func gravest(results []Result) Result {
	for _, verdict := range []Verdict{Fail, Pending} {
		if i := slices.IndexFunc(results, func(r Result) bool { return r.Verdict == verdict }); i >= 0 {
			return results[i]
		}
	}
	var reasons []string
	for _, result := range results {
		if result.Reason != "" {
			reasons = append(reasons, result.Reason)
		}
	}
	return Result{Verdict: Pass, Reason: strings.Join(reasons, "; ")}
}

// watch is one metric in one bake, or pause.
type watch struct {
	schedule
	d   metric.Definition
	env *step.Env
}

func watchOf(env *step.Env, window Window, d metric.Definition) watch {
	s := schedule{env.Baking.WatchOf(d.Name), d.Every(), window.Began, window.Ends, env.Spec.Bake}
	return watch{s, d, env}
}

func (w watch) name() string { return "the metric " + w.d.Name }

// take notes what a reading shows.
func (w watch) take(r reading, asked time.Time) {
	if r.green.err != nil {
		w.miss(r.green.err, r.retryAfter())
		return
	}
	if w.isStuck(newestOf(r.green.values), asked) {
		w.miss(errStuck, r.retryAfter())
		return
	}
	blue, earlier := w.blueIn(r)
	found := Hold(w.d, r.green.values, blue)
	if lacksBlue := w.d.MaxRatio != nil && len(blue) == 0 && w.env.BlueHealthy > 0; lacksBlue && found.Breach == "" {
		why := cmp.Or(r.blue.err, errors.New("its value is negative or infinite"))
		w.miss(fmt.Errorf("max_ratio has nothing of blue's to go by: %w", why), r.retryAfter())
		return
	}
	w.Words = w.name() + " is " + found.Words(w.d)
	switch {
	case found.Blue != nil && earlier:
		w.Words += " (blue's last was " + Number(*found.Blue) + ")"
	case found.Blue != nil:
		w.Words += " (blue has " + Number(*found.Blue) + ")"
	}
	if lost := w.noteEvidence(asked, found.Breach == ""); lost > 0 && !w.d.ReportOnly {
		w.env.Run.Notice(fmt.Sprintf("%s had no reading for %s, which does not count: %s of the bake are left",
			w.name(), lost.Round(time.Second), max(w.end().Sub(asked), 0).Round(time.Second)))
	}
	shown := orchestrator.Reading{
		Verdict: timeline.Passing, Green: &found.Value, Blue: found.Blue, Min: w.d.Min, Max: found.Ceiling,
	}
	if found.Breach != "" {
		shown.Verdict, shown.Note = timeline.Failed, found.Breach
		w.countBad(found.At)
	}
	w.show(shown)
}

// blueIn returns blue's values. Where blue has no requests now, its last one stands in.
func (w watch) blueIn(r reading) (blue []Value, earlier bool) {
	if blue = Baseline(r.blue.values); len(blue) > 0 {
		w.env.RememberBlue(w.d.Name, Highest(blue).Value)
		return blue, false
	}
	// Silence from a blue that serves says nothing: it may be in the same trouble as green just now.
	hasNoRequests := errors.Is(r.blue.err, errBlueIdle) || errors.Is(r.blue.err, errNaN)
	if last, known := w.env.BlueValues[w.d.Name]; known && hasNoRequests {
		return []Value{{Point: metric.Point{Value: last}}}, true
	}
	return nil, false
}

func (w watch) countBad(point time.Time) {
	if w.Bad > 0 && !point.After(w.BadPoint) {
		return // the provider has nothing newer yet
	}
	w.Bad, w.BadPoint = w.Bad+1, point
	switch {
	case w.d.ReportOnly && w.Bad == 1:
		w.env.Report("Warning: %s. It is report_only, so the release goes on.", w.Words)
	case !w.d.ReportOnly && w.Bad <= w.d.Tolerate:
		w.env.Run.Notice(fmt.Sprintf("%s: bad reading %d of the %d that it tolerates", w.Words, w.Bad, w.d.Tolerate))
	}
}

func (w watch) miss(cause error, retryAfter time.Duration) {
	why := describe.Clip(cause.Error(), describe.LongestMessage)
	if why != w.Why && w.lacksCredentials() {
		w.env.Run.Notice(fmt.Sprintf(
			"this process cannot read %s: beside the cutover.yaml that defines it, `cutover resume %s` takes the release over",
			w.name(),
			w.env.Spec.Service,
		))
	}
	w.Why = why
	w.noteMiss(w.env.Now(), w.limit(), retryAfter)
	w.show(orchestrator.Reading{Verdict: timeline.Undecided, Note: why})
}

func (w watch) lacksCredentials() bool { return w.d.NeedsVouching() && !w.env.Run.Given(w.d.Source) }

func (w watch) show(reading orchestrator.Reading) {
	reading.Gate = "metric " + w.d.Name
	if w.d.ReportOnly {
		reading.Gate += " (report only)"
	}
	w.env.Run.Measure(reading)
}

// limit is how long evidence is waited for. A process that has just taken over gets all of that time.
func (w watch) limit() time.Time {
	since := state.Later(state.Later(w.end(), w.MissedSince), w.env.Run.Release.TakenOver)
	return evidenceLimit(w.env.Spec, Window{Ends: since})
}

func (w watch) result() Result {
	switch {
	case w.d.ReportOnly:
		return Result{Verdict: Pass, Reason: w.Words}
	case w.Bad > w.d.Tolerate && w.d.Tolerate > 0:
		return failed("%s. That is bad reading %d, and it tolerates %d", w.Words, w.Bad, w.d.Tolerate)
	case w.Bad > w.d.Tolerate:
		return failed("%s", w.Words)
	case w.paused(), w.Waived:
		return Result{Verdict: Pass}
	case w.passed():
		return Result{Verdict: Pass, Reason: w.Words}
	case w.Misses > 0:
		return w.withoutEvidence()
	case !w.Within:
		return Result{Verdict: Pending, Reason: "waiting for " + w.name() + " to be within its limits"}
	default:
		return Result{Verdict: Pending, Reason: "watching " + w.name() + " for the time that it missed", Until: w.end()}
	}
}

func (w watch) withoutEvidence() Result {
	switch limit := w.limit(); {
	case !w.env.Passed(limit):
		return Result{Verdict: Pending, Reason: "waiting for a reading of " + w.name() + ": " + w.Why, Until: limit}
	case w.env.Spec.NoEvidence == orchestrator.NoEvidenceProceeds:
		w.Waived = true
		w.env.Report("Warning: %s gave no evidence (%s), and --no-evidence says to proceed.", w.name(), w.Why)
		return Result{Verdict: Pass}
	case w.lacksCredentials():
		w.env.Run.Release.Inconclusive = true
		return failed("%s could not be read: %s", w.name(), w.Why)
	default:
		return failed("%s gave no evidence: %s. Check its query and its provider, or give another --no-evidence",
			w.name(), w.Why)
	}
}
