package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/judge"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

// byCounts is a --metric that counts requests and errors: green's error rate may be no worse than blue's.
type byCounts struct{ metric.Definition }

func (b byCounts) Name() string {
	name := "the comparison with blue by the metric " + b.Definition.Name
	if b.ReportOnly {
		name += " (report only)"
	}
	return name
}

func (byCounts) Continuous() bool { return false }

// Evaluate returns no provider's error: the engine would stop counting the bake for the other gates.
func (b byCounts) Evaluate(ctx context.Context, env *step.Env, window Window) (Result, error) {
	c := comparison{&env.Baking.Counted, env, window, b.Every(), b.Definition}
	if c.Ledger.Window == 0 {
		c.Ledger = judge.NewLedger(window.Began, c.every)
	}
	if !c.due() {
		return c.result(), nil
	}
	asked := env.Now()
	r := countsRead{comparison: c, Read: judge.Read{Span: c.Ledger.Span(asked), BlueIsIdle: !blueServes(env, window)}}
	switch err := r.ask(ctx); {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case err != nil:
		c.miss(err)
	default:
		c.take(c.Ledger.Judge(r.Read, judge.Bake{Length: env.Spec.Bake, Ends: window.Ends}, asked), asked)
		c.Next = c.Ledger.NextRead(r.Span, asked, c.every)
	}
	return c.result(), nil
}

// countsRead is one read of a metric's counts for both sides.
type countsRead struct {
	comparison
	judge.Read
}

func (r *countsRead) ask(ctx context.Context) error {
	clock := r.env.Run.Clock()
	ctx, cancel := clock.WithTimeout(ctx, AnswerWithin(r.env.Spec))
	defer cancel()
	var greenErr, blueErr error
	orchestrator.Together(clock,
		func() { r.Green, greenErr = r.countSide(ctx, r.env.Green) },
		func() { blueErr = r.countBlue(ctx) })
	return cmp.Or(greenErr, blueErr)
}

func (r *countsRead) sides() Sides {
	return Sides{Cloud: r.env.Cloud, State: r.env.State, Observed: r.window.Observed}
}

func (r *countsRead) countSide(ctx context.Context, side *state.Side) (judge.Counts, error) {
	if !r.Span.End.After(r.Span.Start) {
		return judge.Counts{}, nil // no window has ended yet
	}
	subject, err := r.sides().Subject(ctx, side, r.metric)
	if err != nil {
		return judge.Counts{}, err
	}
	return r.count(ctx, subject, r.Span)
}

func (r *countsRead) countBlue(ctx context.Context) (err error) {
	if !r.BlueIsIdle {
		r.Blue, err = r.countSide(ctx, r.env.Blue)
		return err
	}
	if r.Ledger.Before.Requests >= judge.LeastRequests {
		return nil
	}
	subject, err := r.earlierBlue(ctx)
	if err != nil {
		return err
	}
	for _, span := range r.Ledger.Earlier(r.env.Run.Release.Started) {
		before, err := r.count(ctx, subject, span)
		r.Ledger.Before = judge.Sum(before.All)
		if err != nil || r.Ledger.Before.Requests >= judge.LeastRequests {
			return err
		}
	}
	return nil
}

// earlierBlue has the instances that no longer serve too. Those that have ended have an ID, but no address.
func (r *countsRead) earlierBlue(ctx context.Context) (metric.Subject, error) {
	blue := r.env.Blue
	subject, err := r.sides().Subject(ctx, blue, r.metric)
	if g := r.window.Observed.Group(blue); g != nil {
		subject.Instances = observe.InstancesWhere(g, func(i cloud.Instance) bool { return !state.IsLeaving(i) })
	}
	if err == nil && len(subject.Instances) > 0 && r.metric.Uses(metric.Addresses) {
		subject.Addresses, err = r.sides().addresses(ctx, subject.Instances)
	}
	if blue.Part != nil {
		subject.Instances = blue.Part.Instances
	}
	return subject, err
}

// count asks for the errors last, so that they are at least as whole as the requests.
func (r *countsRead) count(ctx context.Context, subject metric.Subject, span metric.Span) (judge.Counts, error) {
	d, env := r.metric, r.env
	if env.Cloud.Metrics == nil {
		return judge.Counts{}, errNoReader
	}
	var answers [2][]metric.Series
	for i, text := range []string{d.Requests, d.Errors} {
		query := metric.Query{Source: d.Source, Text: text, Subject: subject, Given: env.Run.Given(d.Source)}
		var err error
		answers[i], err = env.Cloud.Metrics.Counts(ctx, query, span)
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return judge.Counts{}, fmt.Errorf("%s gave no answer within %s", d.Provider, AnswerWithin(env.Spec))
		case errors.Is(err, metric.ErrDenied) && d.NeedsVouching() && !query.Given:
			const notGiven = "its credentials come from the environment. Where they are set, run `cutover resume %s --metric %s`"
			return judge.Counts{}, fmt.Errorf(notGiven, env.Spec.Service, d.Name)
		default:
			return judge.Counts{}, err
		}
	}
	return judge.NewCounts(span, answers[0], answers[1], d.InstanceLabel), nil
}
