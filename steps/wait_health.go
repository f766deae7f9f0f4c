package steps

import (
	"context"
	"fmt"
	"time"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/health"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
)

var waitHealth = definition{
	name: state.FirstJudgingStep, do: doWaitHealth,
	intent: func(o outline) string {
		switch limit := o.Spec.HealthTimeout; {
		case o.Recalls:
			return fmt.Sprintf("wait up to %s for it to be healthy at capacity %d", limit, o.RequiredCapacity)
		case len(o.Green.TargetGroups) == 0:
			return fmt.Sprintf("wait up to %s for it to pass its status checks", limit)
		default:
			return fmt.Sprintf("wait up to %s for it to be healthy in %s", limit,
				describe.TargetGroups(o.Green.TargetGroups))
		}
	},
}

// doWaitHealth waits until green's own instances are healthy in every target
// group, at the capacity needed.
func doWaitHealth(ctx context.Context, env *step.Env) (step.Progress, error) {
	if env.Run.Release.Deadline.IsZero() {
		env.Run.Release.Deadline = env.WaitingSince(env.Launched).Add(env.Spec.HealthTimeout)
		env.JudgeAfresh() // it may have been reopened
	}
	now, err := health.FollowGreen(ctx, env)
	if err != nil {
		return step.Again, err
	}
	if !health.Ready(env, now) {
		return health.AwaitCapacity(ctx, env, now)
	}
	health.NoteBooted(env)
	env.Show(now.Observation, time.Time{}, "%s has %d of %d healthy", env.GreenName(), now.Healthy, env.GreenCapacity())
	return step.Done, nil
}
