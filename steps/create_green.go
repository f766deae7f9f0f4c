package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/capacity"
	"github.com/cutover/cutover/internal/deploy/diagnose"
	"github.com/cutover/cutover/internal/deploy/health"
	"github.com/cutover/cutover/internal/deploy/keepfailed"
	"github.com/cutover/cutover/internal/deploy/rollback"
	"github.com/cutover/cutover/internal/deploy/settings"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/internal/deploy/teardown"
	"github.com/cutover/cutover/internal/deploy/traffic"
	"github.com/cutover/cutover/orchestrator"
)

var createGreen = definition{
	name: "create-green", do: doCreateGreen, undo: removeGreen,
	undoing: func(o outline) string { return "removing " + o.Green.Name + " and its instances" },
	intent: func(o outline) string {
		if o.Blue == nil {
			return fmt.Sprintf("create %s in %s, at capacity %d", o.Green.Name, strings.Join(o.Subnets, ", "),
				o.GreenCapacity())
		}
		return fmt.Sprintf("create %s like %s, at capacity %d", o.Green.Name, o.Blue.Name, o.GreenCapacity())
	},
}

// doCreateGreen makes green from blue's present settings. When blue has more
// than the create call can carry, green starts empty and grows once it has it
// all, so that no instance misses a hook, a tag or a notification.
func doCreateGreen(ctx context.Context, env *step.Env) (step.Progress, error) {
	env.Green.Release = env.Run.Release.ID
	obs, err := env.ObserveGroups(ctx)
	if err != nil {
		return step.Again, err
	}
	capacity.FollowSizes(env, obs)
	if err := health.CheckGreenExists(env, obs); err != nil && env.Green.Created {
		return step.Again, err
	}
	blue := obs.Group(env.Blue)
	var early []cloud.Fitting
	if env.Blue != nil {
		if blue == nil {
			return step.Again, env.RetryIfNotPropagated(env.Blue.Grown,
				&cloud.Error{Doing: "copy " + env.Blue.Name, Kind: cloud.ErrNotFound, Reason: "it no longer exists"})
		}
		if early, err = settings.ReadSource(ctx, env, settings.BeforeLaunch, cloud.Description, cloud.Hooks,
			cloud.Notifications); err != nil {
			return step.Again, err
		}
	}
	tags := settings.GreenTags(blue, env.Retags, env.Spec.Service, env.Green.Release)
	tags = tags[:min(len(tags), cloud.TagsPerCall)]
	if !env.Green.Created {
		for _, f := range early {
			if f.Kind == cloud.GroupTag &&
				slices.ContainsFunc(tags, func(tag cloud.Tag) bool { return tag.Key == f.Name }) {
				settings.NoteCopied(env, f)
			}
		}
	}
	if !env.Green.Created && obs.Group(env.Green) == nil {
		size := env.GreenCapacity()
		if len(settings.Uncopied(env, early)) > 0 || env.Retiring {
			size = 0
		}
		if err := create(ctx, env, size, tags); err != nil {
			return step.Again, err
		}
	}
	env.Green.Created = true
	if finished, err := settings.Copy(ctx, env, early); !finished {
		return step.Again, err
	}
	unanswered := env.Green.Asked > 0 && env.Green.Held == 0
	if green := obs.Group(env.Green); unanswered && green != nil && green.Min >= env.Green.Asked {
		env.Green.Held, env.Green.HeldAt = env.Green.Asked, env.Green.Grown // an earlier try landed
	}
	if env.Green.Held == 0 {
		if err := capacity.HoldGreen(ctx, env); err != nil {
			return step.Again, err
		}
	}
	env.Launched = env.Green.HeldAt
	return step.Done, nil
}

func create(ctx context.Context, env *step.Env, size int, tags []cloud.Tag) error {
	group := cloud.NewGroup{
		Name:         env.Green.Name,
		Template:     env.GreenTemplate(),
		Min:          size,
		Max:          max(env.Final.Max, env.RequiredCapacity),
		Subnets:      env.Subnets,
		TargetGroups: env.Green.TargetGroups,
		Tags:         tags,
		Grace:        env.Spec.HealthTimeout,
		Hooked:       env.Hooked,
	}
	if env.Blue != nil {
		group.Like = env.Blue.Name
	}
	earlierTry, began := env.Green.Grown, env.Now()
	env.Green.Grown, env.Green.Asked, env.Green.Missing = began, size, 0
	if earlierTry.IsZero() {
		env.Watch = state.Watch{At: began}
	}
	err := env.Write(ctx, "created "+group.Name, func(ctx context.Context) error {
		return env.Cloud.Groups.Create(ctx, group)
	})
	switch {
	case err == nil:
		env.Green.Grown, env.Green.Held, env.Green.HeldAt = env.Now(), size, env.Now()
		env.Watch = state.Watch{At: began}
	case errors.Is(err, cloud.ErrExists):
		// It is ours only if a read shows our tag on it.
		if !earlierTry.IsZero() {
			env.Green.Grown = earlierTry
		}
		if env.Passed(env.Deadline(state.ConsistencyWindow + 10*time.Second)) {
			return orchestrator.Fail(
				"the name %s was taken by a group that is not this release's: deploy again, which picks a free name",
				group.Name)
		}
		return fmt.Errorf("group %s exists, but AWS does not yet show it as this release's", group.Name)
	case env.Copy != nil:
		return env.RetryIfNotPropagated(env.Copy.Tried, err)
	}
	return err
}

// removeGreen undoes createGreen: it takes green out of service, deletes it
// with its instances, waits until they are gone, and deletes its alarms.
func removeGreen(ctx context.Context, env *step.Env) (step.Progress, error) {
	switch {
	case env.Green.Phase() == state.Planned:
		return step.Done, nil
	case env.Run.Release.Evidence != nil && !env.Examined:
		return step.Again, diagnose.Examine(ctx, env)
	case env.Green.Gone && keepfailed.Open(env):
		return step.Progress{After: keepfailed.Conclude(ctx, env).After}, nil
	case env.Green.Gone && len(env.GreenAlarms) > 0:
		return teardown.DeleteGreenAlarms(ctx, env)
	}
	p, err := removeGreenGroup(ctx, env)
	p.Done = p.Done && len(env.GreenAlarms) == 0 && !keepfailed.Open(env)
	return p, err
}

func removeGreenGroup(ctx context.Context, env *step.Env) (step.Progress, error) {
	if env.Green.Ending() {
		return teardown.AwaitRemoval(ctx, env, env.Green)
	}
	obs, err := env.Observe(ctx)
	if err != nil {
		return step.Again, err
	}
	green := obs.Group(env.Green)
	if green == nil || green.Deleting {
		return teardown.Remove(ctx, env, obs, env.Green)
	}
	if waiting, err := rollback.AwaitBlue(ctx, env, obs); err != nil || !waiting.Done {
		return waiting, err
	}
	if env.Green.Phase() < state.Draining {
		if waiting, err := traffic.AwaitIdle(ctx, env, obs, env.Green); err != nil || !waiting.Done {
			return waiting, err
		}
		env.Watch.Broken = env.Watch.Broken || !teardown.UpToDate(env, obs, green)
		if env.Green.DetachTried.IsZero() {
			env.Watch.LastSure = obs.At
		}
		return step.Again, traffic.Detach(ctx, env, obs, env.Green)
	}
	if waiting := env.AwaitLateWrite(obs); !waiting.Done {
		return waiting, nil
	}
	if !env.Watch.Broken {
		return teardown.RemoveUnserved(ctx, env, obs, green)
	}
	return teardown.Remove(ctx, env, obs, env.Green)
}
