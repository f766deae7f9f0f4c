package steps

import (
	"context"
	"fmt"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/internal/deploy/traffic"
)

var joinRules = definition{
	name: "join", do: doJoin, undo: unjoin,
	undoing: func(outline) string { return "restoring the listener rules" },
	intent: func(o outline) string {
		return forEachPair(o.Shift.Pairs(), func(p *state.Pair) string {
			routes := state.DescribeRoutes(o.Shift.RoutesOf(p))
			return fmt.Sprintf("add %s at weight 0 to %s", describe.TargetGroup(p.Green), routes)
		})
	},
}

// doJoin names green's target groups in the rules, at weight 0. Until then AWS
// runs no health check in it, and refuses a request-count policy on it.
func doJoin(ctx context.Context, env *step.Env) (step.Progress, error) {
	router := traffic.For(env)
	if err := router.SetWeight(ctx, 0); err != nil {
		return step.Again, err
	}
	if err := router.Hold(ctx); err != nil || router.Weight().Confirmed {
		return step.Done, err
	}
	return env.WaitUnobserved("waiting for AWS to show the new weights"), nil
}

// unjoin undoes join, once green is gone.
func unjoin(ctx context.Context, env *step.Env) (step.Progress, error) {
	s := env.Shift
	if !s.Joined {
		return step.Done, nil
	}
	if waiting := env.AwaitLateWriteUnobserved(); !waiting.Done {
		return waiting, nil
	}
	if s.Restored == 0 && s.Written == len(s.Routes) {
		if _, err := traffic.ReadRoutes(ctx, env, true); err != nil { // to keep what someone else has changed
			return step.Again, err
		}
	}
	return step.Done, traffic.RestoreWeights(ctx, env)
}
