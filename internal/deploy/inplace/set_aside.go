package inplace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/orchestrator"
)

// hindrances are the processes that would end or replace instances behind the release's back.
var hindrances = []string{"AZRebalance", "InstanceRefresh"}

// Prepare suspends those, protects the old instances, and begins to delete the warm pool, whose instances keep their version.
func Prepare(ctx context.Context, env *step.Env, obs *observe.Observation) error {
	p, g := env.InPlace, whole(env, obs)
	p.Prepared = true
	if p.Suspended = sets.Union(p.Suspended, sets.Without(hindrances, g.Suspended)); len(p.Suspended) > 0 {
		message := fmt.Sprintf("suspended %s in %s", strings.Join(p.Suspended, " and "), g.Name)
		err := env.Write(ctx, message, func(ctx context.Context) error {
			return env.Cloud.Fittings.Suspend(ctx, g.Name, p.Suspended)
		})
		if err != nil {
			return err
		}
	}
	if err := protectServing(ctx, env, obs); err != nil {
		return err
	}
	return drainPool(ctx, env)
}

func drainPool(ctx context.Context, env *step.Env) error {
	p := env.InPlace
	if p.Pool == nil || p.PoolGone {
		return nil
	}
	p.PoolTouched = true
	err := env.Write(
		ctx,
		"deleting the warm pool of "+name(env)+", which has the old version",
		func(ctx context.Context) error {
			return env.Cloud.Upkeep.DrainWarmPool(ctx, name(env))
		},
	)
	if errors.Is(err, cloud.ErrBusy) {
		return nil // it is being emptied first
	}
	return observe.IgnoreNotFound(err)
}

// AwaitNoPool is done once no scale-out can be served from the warm pool.
func AwaitNoPool(ctx context.Context, env *step.Env, obs *observe.Observation) (step.Progress, error) {
	p := env.InPlace
	unexpected := p.Pool == nil || p.PoolGone
	if unexpected && !whole(env, obs).WarmPool {
		return step.Done, nil
	}
	env.Calls++
	pool, err := env.Cloud.Upkeep.WarmPool(ctx, name(env))
	switch {
	case err != nil:
		return step.Again, err
	case pool == nil && unexpected:
		return step.Done, nil
	case pool == nil && !env.Propagated(p.PoolSeenAt): // the read may be from before the pool was made
	case pool == nil:
		p.PoolGone = true
		env.ClearDeadline()
		return step.Done, nil
	case unexpected: // its owner has made it since, or the plan could not see it yet
		p.Pool, p.PoolGone, p.PoolSeenAt = cmp.Or(p.Pool, pool), false, env.Now()
		env.ClearDeadline()
		return step.Again, drainPool(ctx, env)
	case env.Passed(env.Deadline(mostHookTime)):
		env.Run.Release.Inconclusive = true
		return step.Again, orchestrator.Fail(
			"the warm pool of %s was not gone after %s: look at its lifecycle hooks", name(env), mostHookTime)
	case !pool.Deleting && env.Run.Due("warm pool", 5*time.Second):
		err = drainPool(ctx, env)
	}
	return env.Wait(obs, time.Time{}, "waiting for the warm pool of %s to go", name(env)), err
}

// Restore gives the group back to its owner: its version, sizes, protection, processes and warm pool.
func Restore(ctx context.Context, env *step.Env) (step.Progress, error) {
	p := env.InPlace
	obs, err := env.ObserveGroups(ctx)
	if err != nil {
		return step.Again, err
	}
	g := whole(env, obs)
	switch {
	case env.IsDeleted(obs, env.Green):
		return step.Done, nil
	case g == nil:
		return env.Wait(obs, time.Time{}, "waiting for AWS to show %s", name(env)), nil
	}
	if waiting := env.AwaitLateWrite(obs); !waiting.Done {
		return waiting, nil
	}
	if !p.Restored {
		FollowSizes(env, obs)
		followVersion(env, g)
		if err := restoreVersionAndSizes(ctx, env, g); err != nil {
			return step.Again, err
		}
		p.Restored = true
	}
	if err := restoreProtection(ctx, env, g); err != nil {
		return step.Again, err
	}
	if err := resumeProcesses(ctx, env); err != nil {
		return step.Again, err
	}
	return restorePool(ctx, env, obs)
}

func restoreVersionAndSizes(ctx context.Context, env *step.Env, g *cloud.Group) error {
	p := env.InPlace
	final, err := finalVersion(ctx, env)
	if err == nil {
		err = EnsureVersion(ctx, env, final)
	}
	if observe.IsRefusal(err) {
		env.Report("Warning: %s keeps the launch template that the release gave it: %v", g.Name, err)
		p.Settings, p.SetAt, p.Owners = append(p.Settings, g.Template), env.Now(), g.Template
		final = g.Template
	} else if err != nil {
		return err
	}
	change := finalSizes(env)
	sizes := orchestrator.Capacity{Min: *change.Min, Max: *change.Max}
	sizes.Desired = min(max(*cmp.Or(change.Desired, &p.Size), sizes.Min), sizes.Max)
	err = expecting(ctx, env, sizes, "set "+g.Name+" to "+describe.Sizes(change), func(ctx context.Context) error {
		return env.Cloud.Groups.Update(ctx, g.Name, change)
	})
	if err == nil {
		reportDrift(env, final)
	}
	return err
}

// finalSizes names a desired capacity only where it must, so that a scale-out at this moment is kept.
func finalSizes(env *step.Env) cloud.GroupChange {
	p := env.InPlace
	sizes, chosen, needed := env.Final, env.SetDesired, env.RequiredCapacity
	if p.TurnedBack {
		sizes, chosen, needed = p.Own, p.OwnDesired, env.Load.Blue
	}
	switch {
	case chosen:
		return env.AsScheduled(sizes.Min, &sizes.Desired, sizes.Max)
	case p.Latest().Desired != needed || p.Size != needed:
		return env.AsScheduled(sizes.Min, &needed, sizes.Max)
	default:
		return env.AsScheduled(sizes.Min, nil, sizes.Max)
	}
}

func resumeProcesses(ctx context.Context, env *step.Env) error {
	p, group := env.InPlace, name(env)
	if len(p.Suspended) == 0 || p.Resumed {
		return nil
	}
	refreshing, _ := env.Cloud.Inventory.Refreshing(ctx, group) // only for the warning
	message := fmt.Sprintf("resumed %s in %s", strings.Join(p.Suspended, " and "), group)
	err := env.Write(ctx, message, func(ctx context.Context) error {
		return env.Cloud.Upkeep.Resume(ctx, group, p.Suspended)
	})
	if err != nil {
		return err
	}
	if refreshing {
		env.Report(
			"Warning: the instance refresh that someone started in %s goes on now, with none of the release's gates.",
			group)
	}
	p.Resumed = true
	return nil
}

func restorePool(ctx context.Context, env *step.Env, obs *observe.Observation) (step.Progress, error) {
	p, group := env.InPlace, name(env)
	if !p.PoolTouched {
		return step.Done, nil
	}
	err := env.Write(ctx, "gave "+group+" its warm pool again", func(ctx context.Context) error {
		return env.Cloud.Upkeep.PutWarmPool(ctx, group, *p.Pool)
	})
	if errors.Is(err, cloud.ErrBusy) && !env.Passed(env.Deadline(mostHookTime)) {
		return env.Wait(obs, time.Time{}, "waiting for the earlier warm pool of %s to go", group), nil
	}
	p.PoolTouched = err != nil
	return step.Done, err
}
