package traffic

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/orchestrator"
)

// AwaitIdle is done once no request can be routed to a group that weights have
// left. Every response renews a sticky cookie, so a busy client leaves only
// when the target group is out of the rule.
func AwaitIdle(ctx context.Context, env *step.Env, obs *observe.Observation, s *state.Side) (step.Progress, error) {
	var balancers, arns []string
	for _, place := range s.Places() {
		balancers, arns = sets.Union(balancers, []string{place.Balancer}), append(arns, place.TargetGroup)
	}
	if len(arns) == 0 {
		return step.Done, nil
	}
	if !env.Passed(s.IdleAt) {
		return env.Wait(obs, s.IdleAt, "old routing may still reach %s", s.Name), nil
	}
	env.Calls += 2 * len(balancers)
	seen, err := observe.ReadRules(ctx, env.Cloud, balancers)
	if err != nil {
		return step.Done, observe.IgnoreNotFound(err)
	}
	isLeft := func(w cloud.Weight) bool { return slices.Contains(arns, w.TargetGroup) }
	var sticky []cloud.Route
	for _, now := range seen {
		switch own := env.Shift != nil && (s == env.Blue || s == env.Green); {
		case env.Shift != nil && slices.Contains(env.Shift.Others, now.ID):
		case state.AnyWeight(now.Weights, arns) && (own || !env.Propagated(s.Unrouted)):
			// If someone else has given it one, the step's own reading of the rules will tell.
			return env.Wait(obs, time.Time{}, "waiting for AWS to show that %s has no weight", s.Name), nil
		case state.AnyWeight(now.Weights, arns):
			return step.Again, orchestrator.AskPerson(
				fmt.Errorf("%s still sends requests to %s, which is to be deleted: set its weight to 0",
					describe.Rule(now.Rule), s.Name),
			)
		case slices.ContainsFunc(now.Weights, isLeft) && now.Sticky > 0:
			sticky = append(sticky, now)
		}
	}
	for _, now := range sticky {
		s.Dropped = true
		isAbsent := func(arn string) bool { return !state.Forwards(now.Weights, arn) }
		named := slices.DeleteFunc(slices.Clone(arns), isAbsent)
		rest := slices.DeleteFunc(slices.Clone(now.Weights), isLeft)
		err := env.Write(
			ctx,
			fmt.Sprintf("took %s out of %s", describe.TargetGroups(named), describe.Rule(now.Rule)),
			func(ctx context.Context) error {
				return env.Cloud.Listeners.SetWeights(ctx, now.Rule, rest)
			},
		)
		if s.IdleAt = env.Now().Add(max(env.Spec.Settle, time.Second)); err != nil {
			return step.Again, err
		}
	}
	return step.Progress{Done: len(sticky) == 0}, nil
}
