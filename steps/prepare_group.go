package steps

import (
	"context"
	"fmt"
	"time"

	"github.com/cutover/cutover/internal/deploy/diagnose"
	"github.com/cutover/cutover/internal/deploy/health"
	"github.com/cutover/cutover/internal/deploy/inplace"
	"github.com/cutover/cutover/internal/deploy/keepfailed"
	"github.com/cutover/cutover/internal/deploy/rollback"
	"github.com/cutover/cutover/internal/deploy/step"
)

var prepareGroup = definition{
	name: "prepare-group", do: doPrepareGroup, undo: giveGroupBack,
	intent: func(o outline) string {
		if o.InPlace.Pool != nil {
			return fmt.Sprintf("suspend AZRebalance and InstanceRefresh in %s, and delete its warm pool for now",
				o.Blue.Name)
		}
		return fmt.Sprintf("suspend AZRebalance and InstanceRefresh in %s for now", o.Blue.Name)
	},
	undoing: func(o outline) string {
		return fmt.Sprintf("taking %s back to %s, and restoring its settings", o.Blue.Name, o.Was.Label)
	},
}

// doPrepareGroup stops whatever would replace the group's instances behind the release's back.
func doPrepareGroup(ctx context.Context, env *step.Env) (step.Progress, error) {
	obs, err := env.ObserveGroups(ctx)
	if err == nil {
		err = health.CheckGreenExists(env, obs)
	}
	if err != nil {
		return step.Again, err
	}
	if obs.Group(env.Blue) == nil {
		return env.Wait(obs, time.Time{}, "waiting for AWS to show %s", env.Blue.Name), nil
	}
	if err := inplace.FollowOwner(ctx, env, obs); err != nil {
		return step.Again, err
	}
	if err := inplace.Prepare(ctx, env, obs); err != nil || env.Trial == nil {
		return step.Done, err
	}
	// The new version must not reach the group before the temporary one has passed.
	_, err = inplace.LaunchOld(ctx, env)
	return step.Done, err
}

// giveGroupBack is the undo of every later step too: it replaces the new
// instances with old ones, and then gives the group its own settings again.
func giveGroupBack(ctx context.Context, env *step.Env) (step.Progress, error) {
	failedInTrial := env.Trial != nil && !env.Trial.Over
	switch own := env.InPlace; {
	case !own.Prepared:
		return step.Done, nil
	case env.Run.Release.Evidence != nil && !env.Examined && !failedInTrial:
		return step.Again, diagnose.Examine(ctx, env)
	case !own.Exchanged:
		p, err := rollback.InPlace(ctx, env)
		own.Exchanged = p.Done && err == nil
		return step.Progress{After: p.After}, err
	case keepfailed.Open(env):
		return step.Progress{After: keepfailed.Conclude(ctx, env).After}, nil
	}
	return inplace.Restore(ctx, env)
}
