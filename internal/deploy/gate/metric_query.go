package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

// This file sends the queries of one look.

// AnswerWithin is how long a provider has for a query. Meanwhile the lease is not renewed, and the look grows old.
func AnswerWithin(spec orchestrator.Spec) time.Duration { return min(spec.Lease/3, 7*time.Second) }

var (
	errNoReader   = errors.New("this program's cloud.Cloud lacks Metrics")
	errNoInstance = errors.New("there is no healthy instance to ask about")
	errBlueIdle   = errors.New("blue no longer serves, and gave no value while it did")
)

// answer is what a query gave for one side. Without values, err says why.
type answer struct {
	values []Value
	err    error
}

// reading is one metric's answers for both sides.
type reading struct{ green, blue answer }

// readAll asks side by side, so that many metrics take no longer than one.
func readAll(ctx context.Context, env *step.Env, window Window, due []metric.Definition) []reading {
	clock := env.Run.Clock()
	ctx, cancel := clock.WithTimeout(ctx, AnswerWithin(env.Spec))
	defer cancel()
	readings := make([]reading, len(due))
	var queries []func()
	for i, d := range due {
		queries = append(queries, func() { readings[i].green = ask(ctx, env, window, env.Green, d) })
		if readings[i].blue.err = errBlueIdle; blueServes(env, window) && Separates(d, env.State) {
			queries = append(queries, func() { readings[i].blue = ask(ctx, env, window, env.Blue, d) })
		}
	}
	orchestrator.Together(clock, queries...)
	return readings
}

func ask(ctx context.Context, env *step.Env, window Window, side *state.Side, d metric.Definition) answer {
	if env.Cloud.Metrics == nil {
		return answer{err: errNoReader}
	}
	if !window.hasHealthy(side) {
		return answer{err: errNoInstance}
	}
	subject, err := Sides{Cloud: env.Cloud, State: env.State, Observed: window.Observed}.Subject(ctx, side, d)
	if err != nil {
		return answer{err: err}
	}
	query := metric.Query{Source: d.Source, Text: d.Query, Subject: subject, Given: env.Run.Given(d.Source)}
	series, err := env.Cloud.Metrics.Latest(ctx, query, env.Now())
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%s gave no answer within %s", d.Provider, AnswerWithin(env.Spec))
	}
	if err != nil {
		return answer{err: err}
	}
	values, err := Values(series, window.Began, env.Now())
	return answer{values, err}
}

func blueServes(env *step.Env, window Window) bool {
	unweighted := env.Shift != nil && env.Shift.Share == 100
	return env.Blue != nil && !unweighted && window.hasHealthy(env.Blue)
}

func (w Window) hasHealthy(side *state.Side) bool {
	return w.Observed.Healthy(w.Observed.Group(side), side.TargetGroups) > 0
}

// Separates reports whether a definition asks something else about green than about blue.
func Separates(d metric.Definition, st *state.State) bool {
	return d.Uses(metric.Instances) || d.Uses(metric.Addresses) ||
		d.Uses(metric.Group) && st.InPlace == nil || d.Uses(metric.TargetGroup) && st.Shift != nil
}

// retryAfter is the longest that the provider has asked to be left alone.
func (r reading) retryAfter() (wait time.Duration) {
	for _, err := range []error{r.green.err, r.blue.err} {
		if failed, is := errors.AsType[*metric.Error](err); is {
			wait = max(wait, failed.RetryAfter)
		}
	}
	return wait
}
