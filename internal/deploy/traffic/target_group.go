package traffic

import (
	"context"
	"errors"
	"fmt"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
)

// DeleteTargetGroup undoes makeTargetGroup, for every pair.
func DeleteTargetGroup(ctx context.Context, env *step.Env) (step.Progress, error) {
	for _, pair := range env.Shift.Copies() {
		if p, err := deleteCopy(ctx, env, pair); err != nil || !p.Done {
			return p, err
		}
	}
	return step.Done, nil
}

func deleteCopy(ctx context.Context, env *step.Env, pair *state.Pair) (step.Progress, error) {
	if pair.MakeTried.IsZero() {
		return step.Done, nil
	}
	made, _, err := observe.Account{Cloud: env.Cloud}.OwnCopy(ctx, env.Spec.Service, pair.Blue)
	switch {
	case errors.Is(err, cloud.ErrExists):
		env.Run.Notice("left target group " + pair.Make + " alone: it does not have the tags that make it ours")
		return step.Done, nil
	case err != nil:
		return step.Again, err
	case made.ARN == "" && !env.Settled(pair.MakeTried):
		return env.WaitUnobserved("making sure that no target group is left"), nil
	case made.ARN == "":
		return step.Done, nil
	}
	err = env.Write(ctx, fmt.Sprintf("deleted target group %s", made.Name), func(ctx context.Context) error {
		return env.Cloud.Listeners.DeleteTargetGroup(ctx, made.ARN)
	})
	if errors.Is(err, cloud.ErrBusy) && env.Passed(env.Deadline(state.ConsistencyWindow)) {
		env.Shift.Restored = 0 // a late write may have put it back in a rule
		err = errors.Join(err, RestoreWeights(ctx, env))
		env.ClearDeadline()
	}
	return step.Done, observe.IgnoreNotFound(err)
}
