package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/gate"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

// countedMinutes is how far back the queries of requests and errors are tried.
const countedMinutes = 5

// tried is what a definition's queries gave for blue.
type tried struct {
	metric.Definition
	value, requests, errors outcome
}

type outcome struct {
	series []metric.Series
	err    error
}

// CheckMetrics tries each --metric on blue, as obs shows it.
func (c *Candidate) CheckMetrics(ctx context.Context, obs *observe.Observation) error {
	if len(c.Spec.Metrics) == 0 {
		return nil
	}
	if c.Cloud.Metrics == nil {
		return orchestrator.Refuse("this program's cloud.Cloud lacks Metrics, which a gate on a metric needs")
	}
	limited, cancel := c.Clock.WithTimeout(ctx, gate.AnswerWithin(c.Spec))
	defer cancel()
	var all []*tried
	var queries []func()
	for _, d := range c.Spec.Metrics {
		if c.checkPlaceholders(d) {
			t := &tried{Definition: d}
			all, queries = append(all, t), append(queries, func() { c.try(limited, obs, t) })
		}
	}
	orchestrator.Together(c.Clock, queries...)
	for _, t := range all {
		if t.Counts() {
			c.judgeCounts(t)
		} else {
			c.judgeValue(t)
		}
	}
	return ctx.Err()
}

// objectTo refuses the release, unless the metric is to decide nothing.
func (c *Candidate) objectTo(d metric.Definition, format string, args ...any) {
	say := c.Refuse
	if d.ReportOnly {
		say = c.Warn
	}
	say("the metric %s %s", d.Name, fmt.Sprintf(format, args...))
}

// checkPlaceholders reports whether the queries can be asked of this kind of release.
func (c *Candidate) checkPlaceholders(d metric.Definition) bool {
	st := &c.State
	instead := "{{instances}} or {{addresses}}"
	if st.InPlace == nil {
		instead = "{{group}}, " + instead
	}
	comparesSides := d.MaxRatio != nil || d.Counts()
	usesBalancer := d.Uses(metric.TargetGroup) || d.Uses(metric.LoadBalancer)
	switch blind := c.Blue != nil && !gate.Separates(d, st); {
	case d.Uses(metric.Group) && st.InPlace != nil:
		c.objectTo(d, "has {{group}}, and in place that group holds both versions: use %s instead", instead)
	case d.Counts() && d.Uses(metric.Addresses) && st.InPlace != nil && st.Surge(c.Spec) == 0:
		c.objectTo(d, "has {{addresses}}, and with --surge 0 blue's are gone before a bake: use {{instances}} instead")
	case usesBalancer && !c.hasTargetGroups():
		c.objectTo(d, "has {{target_group}} or {{load_balancer}}, and %s is in no target group: use %s instead",
			c.Spec.Service, instead)
	case blind && comparesSides && d.Uses(metric.TargetGroup):
		c.objectTo(
			d,
			"would compare green with itself, since both versions share {{target_group}} here: use %s instead",
			instead,
		)
	case blind && comparesSides:
		c.objectTo(d, "would compare green with itself, since nothing in its query tells it from blue: add %s", instead)
	case blind && d.Uses(metric.TargetGroup):
		c.Warn(
			"the metric %s measures both versions together while they share {{target_group}}: for green alone, use %s",
			d.Name,
			instead,
		)
		return true
	default:
		return true
	}
	return false
}

func (c *Candidate) hasTargetGroups() bool {
	for _, arn := range c.State.Green.TargetGroups {
		if !state.IsClassic(arn) {
			return true
		}
	}
	return false
}

// blueServes is false for a first group too.
func (c *Candidate) blueServes() bool { return c.State.BlueHealthy > 0 }

func (c *Candidate) try(ctx context.Context, obs *observe.Observation, t *tried) {
	subject, err := c.subjectToTry(ctx, obs, t.Definition)
	ask := func(text string, read func(metric.Query) ([]metric.Series, error)) outcome {
		if err != nil {
			return outcome{err: err}
		}
		series, err := read(metric.Query{Source: t.Source, Text: text, Subject: subject, Given: t.Given()})
		if err != nil && ctx.Err() != nil {
			err = fmt.Errorf("%s gave no answer within %s", t.Provider, gate.AnswerWithin(c.Spec))
		}
		return outcome{series, err}
	}
	if !t.Counts() {
		t.value = ask(t.Query, func(q metric.Query) ([]metric.Series, error) {
			return c.Cloud.Metrics.Latest(ctx, q, c.Now)
		})
		return
	}
	end := c.Now.Truncate(time.Minute)
	span := metric.Span{Start: end.Add(-countedMinutes * time.Minute), End: end, Window: time.Minute}
	count := func(q metric.Query) ([]metric.Series, error) { return c.Cloud.Metrics.Counts(ctx, q, span) }
	orchestrator.Together(c.Clock,
		func() { t.requests = ask(t.Requests, count) },
		func() { t.errors = ask(t.Errors, count) })
}

// subjectToTry is blue. Without one that serves, a stand-in still shows whether the query can be run.
func (c *Candidate) subjectToTry(
	ctx context.Context,
	obs *observe.Observation,
	d metric.Definition,
) (metric.Subject, error) {
	sides := gate.Sides{Cloud: c.Cloud, State: &c.State, Observed: obs}
	if c.blueServes() {
		return sides.Subject(ctx, c.State.Blue, d)
	}
	sides.Observed = observe.NewObservation(nil)
	subject, err := sides.Subject(ctx, cmp.Or(c.State.Blue, c.State.Green), d)
	subject.Instances, subject.Addresses = []string{"i-00000000000000000"}, []string{"192.0.2.1"}
	return subject, err
}

// answered objects to a query that can never work, and warns of one that has failed for now.
func (c *Candidate) answered(t *tried, key string, err error) bool {
	if err == nil {
		return true
	}
	switch reason := describe.Clip(err.Error(), describe.LongestMessage); {
	case errors.Is(err, metric.ErrMalformed):
		c.objectTo(t.Definition, "cannot work as it is: %s. Correct its %s, or its url", reason, key)
	case errors.Is(err, metric.ErrDenied), observe.IsRefusal(err):
		c.objectTo(t.Definition, "may not be read: %s", reason)
	default:
		c.Warn("the metric %s could not be tried: %s.%s", t.Name, reason, c.ifItStaysSo(t))
	}
	return false
}

func (c *Candidate) ifItStaysSo(t *tried) string {
	switch {
	case t.ReportOnly:
		return ""
	case c.Spec.NoEvidence == orchestrator.NoEvidenceProceeds:
		return " If green gives no reading either, the release goes on without this gate"
	default:
		return " If green gives no reading either, the release is rolled back"
	}
}

func (c *Candidate) judgeValue(t *tried) {
	if !c.answered(t, "query", t.value.err) {
		return
	}
	if !c.blueServes() {
		c.Note("The metric %s can be read. No earlier version serves, so it has no value yet.", t.Name)
		if t.MaxRatio != nil {
			c.Warn(
				"the metric %s has no blue to be compared with, so its max_ratio is left out of this release",
				t.Name,
			)
		}
		return
	}
	values, err := gate.Values(t.value.series, time.Time{}, c.Now)
	if err != nil {
		c.Warn("the metric %s has no value for blue: %v.%s", t.Name, err, c.ifItStaysSo(t))
		return
	}
	found := gate.Hold(t.Definition, values, nil)
	if found.Breach != "" && !t.ReportOnly {
		c.Warn("the metric %s of blue is already %s. The release is rolled back unless green does better",
			t.Name, found.Words(t.Definition))
	} else {
		c.Note("The metric %s of blue is now %s.", t.Name, found.Words(t.Definition))
	}
	if baseline := gate.Baseline(values); len(baseline) > 0 && gate.Separates(t.Definition, &c.State) {
		c.keepBaseline(t, gate.Highest(baseline).Value)
	}
}

// keepBaseline is for a bake in which blue no longer serves.
func (c *Candidate) keepBaseline(t *tried, value float64) {
	c.State.RememberBlue(t.Name, value)
	if trial := c.State.Trial; trial != nil {
		trial.RememberBlue(t.Name, value)
	}
	if value == 0 && t.MaxRatio != nil && !t.ReportOnly {
		c.Warn(
			"the metric %s of blue is 0, so its max_ratio lets green have nothing above 0: give the query a floor, such as clamp_min(QUERY, 0.005)",
			t.Name,
		)
	}
}

func (c *Candidate) judgeCounts(t *tried) {
	if !c.answered(t, "requests", t.requests.err) || !c.answered(t, "errors", t.errors.err) {
		return
	}
	// An error counter may not exist until the first error.
	switch requests := t.requests.total(); {
	case !c.blueServes():
		c.Note("The metric %s can be read. No earlier version serves, so it has no counts yet.", t.Name)
	case requests == 0:
		c.Warn("the metric %s counts no requests for blue in the last %d minutes.%s", t.Name, countedMinutes,
			c.ifItStaysSo(t))
	default:
		c.Note("The metric %s counts %.0f requests for blue in the last %d minutes, of which %.0f failed.",
			t.Name, requests, countedMinutes, t.errors.total())
		c.warnOfFewCounts(t.Definition, requests/countedMinutes)
	}
}

func (o outcome) total() (sum float64) {
	for _, series := range o.series {
		for _, point := range series.Points {
			sum += point.Value
		}
	}
	return sum
}
