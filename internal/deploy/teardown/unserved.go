package teardown

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/keepfailed"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
)

// RemoveUnserved deletes a green that never took a request, without waiting
// for draining or for hooks that a broken instance would never complete.
func RemoveUnserved(
	ctx context.Context,
	env *step.Env,
	obs *observe.Observation,
	green *cloud.Group,
) (step.Progress, error) {
	if !env.Watch.Closed {
		return step.Again, closeWatch(ctx, env, obs, green)
	}
	if obs.Count(green, env.Green.TargetGroups, observe.IsRoutable) > 0 {
		env.Watch.Broken = env.Propagated(env.Green.Detached)
		return env.Wait(obs, time.Time{}, "waiting for %s to leave its target groups", green.Name), nil
	}
	if tried, err := keepfailed.FromGroup(ctx, env, green, true); tried {
		return step.Again, err
	}
	if waiting := keepfailed.AwaitDetach(env, obs, green); !waiting.Done {
		return waiting, nil
	}
	if err := deleteTerminationHooks(ctx, env, green.Name); err != nil {
		return step.Again, err
	}
	err := env.Write(ctx,
		fmt.Sprintf("deleting %s with its instances: it never took a request, so nothing needs to drain", green.Name),
		func(ctx context.Context) error { return env.Cloud.Teardown.ForceDelete(ctx, green.Name) })
	if observe.IsRefusal(err) {
		env.Watch = state.Watch{Broken: true}
		env.Run.Notice(fmt.Sprintf("%v; draining it instead", err))
		return step.Again, nil
	}
	if err == nil {
		env.Green.DeleteAccepted, env.Green.Progressed = true, env.Now()
	}
	return step.Again, err
}

// deleteTerminationHooks comes before a forced delete, which may run them, and after which nothing can be changed.
func deleteTerminationHooks(ctx context.Context, env *step.Env, group string) error {
	hooks := env.Cloud.TerminationHooks
	if hooks == nil {
		return nil
	}
	env.Calls++
	names, err := hooks.Names(ctx, group)
	for i := 0; err == nil && i < len(names); i++ {
		message := fmt.Sprintf("deleted the termination hook %s of %s, which never took a request", names[i], group)
		err = observe.IgnoreNotFound(env.Write(ctx, message, func(ctx context.Context) error {
			return hooks.Delete(ctx, group, names[i])
		}))
	}
	if err = observe.IgnoreNotFound(env.RetryIfNotPropagated(env.Green.Grown, err)); observe.IsRefusal(err) {
		warnOfHooks(env, err)
		return nil
	}
	return err
}

func warnOfHooks(env *step.Env, refusal error) {
	env.Run.Notice(fmt.Sprintf("Warning: %v; the new instances may wait for their termination hooks", refusal))
}

// closeWatch deregisters what the detach has not yet reached. Left to the
// detach, a slow starter could turn healthy and take requests between two looks.
func closeWatch(ctx context.Context, env *step.Env, obs *observe.Observation, green *cloud.Group) error {
	for _, arn := range env.Green.TargetGroups {
		var targets []cloud.Target
		for _, instance := range green.Instances {
			targets = append(
				targets,
				slices.DeleteFunc(slices.Clone(obs.Targets[arn][instance.ID]), func(t cloud.Target) bool {
					return !observe.IsRoutable(t)
				})...)
		}
		if len(targets) == 0 {
			continue
		}
		err := env.Write(
			ctx,
			fmt.Sprintf("deregistered %s from %s", green.Name, describe.TargetGroup(arn)),
			func(ctx context.Context) error {
				return env.Cloud.Routing.Deregister(ctx, arn, targets)
			},
		)
		if err != nil {
			env.Watch = state.Watch{Broken: true} // the detach still drains them
			return ctx.Err()
		}
	}
	env.Watch.Closed, env.Watch.Broken = true, env.Now().Sub(env.Watch.LastSure) > step.BlindLimit
	return nil
}

// UpToDate reports whether the observation surely shows green's present. The watch
// needs that of its last look, since nothing can be seen after the detach.
func UpToDate(env *step.Env, obs *observe.Observation, green *cloud.Group) bool {
	if green.Min < env.Green.Held || env.Green.HeldAt.After(env.Launched) && !env.Propagated(env.Green.HeldAt) {
		return false
	}
	return !env.Green.DetachTried.IsZero() || !slices.ContainsFunc(green.Instances, func(instance cloud.Instance) bool {
		return instance.Lifecycle == cloud.InService &&
			slices.ContainsFunc(env.Green.TargetGroups, func(arn string) bool {
				return len(obs.Targets[arn][instance.ID]) == 0
			})
	})
}
