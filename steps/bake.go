package steps

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/deploy/gate"
	"github.com/cutover/cutover/internal/deploy/health"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
)

var bake = definition{
	name: "bake", do: doBake,
	intent: func(o outline) string {
		var names []string
		for _, g := range gate.For(o.Spec, o.State) {
			names = append(names, g.Name())
		}
		if len(names) == 0 {
			return fmt.Sprintf("watch it stay healthy for %s", o.Spec.Bake)
		}
		length := o.Spec.Bake.String()
		if o.Spec.PassEarly {
			length = "up to " + length
		}
		return fmt.Sprintf("watch it stay healthy for %s, and pass %s", length, strings.Join(names, " and "))
	},
}

// bakeCanary has a name of its own, so that a history tells the two apart.
var bakeCanary = definition{name: "bake-canary", do: doBake, intent: bake.intent}

// doBake watches green take requests, and holds it to the gates.
func doBake(ctx context.Context, env *step.Env) (step.Progress, error) {
	env.InBake = true
	p, err := watchGates(ctx, env)
	if p.Watching = true; p.Done {
		env.Comparison, env.Baking = state.Comparison{}, state.Baking{}
	}
	return p, err
}

func watchGates(ctx context.Context, env *step.Env) (step.Progress, error) {
	until := gate.BakeEnds(env)
	now, err := health.FollowGreen(ctx, env)
	if err != nil {
		return step.Again, err
	}
	env.Show(now.Observation, until, "%s has %d of %d healthy", env.GreenName(), now.Healthy, env.GreenCapacity())
	window := gate.Window{Observed: now.Observation, Began: env.Baking.Began, Ends: until}
	continuous, others := gate.Partition(gate.For(env.Spec, env.State))
	results, err := gate.Evaluate(ctx, env, continuous, window)
	if err != nil {
		return step.Again, err
	}
	if health.Replacing(env) {
		if err := health.FollowLaunches(ctx, env, now.Observation); err != nil {
			return step.Again, err
		}
		if now.Healthy == 0 { // there is nothing to hold to the other gates
			return health.AwaitReplacement(env, now), nil
		}
	}
	more, err := gate.Evaluate(ctx, env, others, window)
	if err != nil {
		return step.Again, err
	}
	results = append(results, more...)
	until = gate.NoteWatched(env)
	switch {
	case !env.Passed(until) && !gate.PassesEarly(env), !now.Known, env.UnhealthyReads > 0:
		return env.Wait(now.Observation, until, "%s has %d of %d healthy", env.GreenName(), now.Healthy,
			env.GreenCapacity()), nil
	case health.Replacing(env):
		return health.AwaitReplacement(env, now), nil
	}
	return conclude(env, now.Observation, results, until), nil
}

// conclude ends a bake whose time is up, unless a gate has yet to decide.
func conclude(env *step.Env, obs *observe.Observation, results []gate.Result, until time.Time) step.Progress {
	for _, result := range results {
		if result.Verdict == gate.Pending {
			return env.Wait(obs, result.Until, "%s", result.Reason)
		}
	}
	for _, result := range results {
		if result.Reason != "" {
			env.Run.Notice(result.Reason)
		}
	}
	if !env.Passed(until) {
		left := until.Sub(env.Now()).Round(time.Second)
		env.Run.Notice(fmt.Sprintf("that is evidence enough, so --pass-early leaves out the last %s of the bake", left))
	}
	return step.Done
}
