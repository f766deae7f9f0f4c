package keepfailed

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/orchestrator"
)

const (
	// callWithin is how long each call may hold up the way back.
	callWithin = 3 * time.Second
	// patience is how long calls are repeated for an instance that takes no requests.
	patience = 30 * time.Second
	// mostRefused is how many instances are tried.
	mostRefused = 3
	// detachSlack is how far past the deregistration delay a detach is waited for.
	detachSlack = 2 * time.Minute
)

// FromGroup detaches an instance of a green that no request reaches any more, and
// that is about to be deleted. It reports whether it has tried, and so needs a new look.
func FromGroup(ctx context.Context, env *step.Env, green *cloud.Group, unserved bool) (tried bool, err error) {
	k, id := env.Keeping(), Choose(env, green)
	if id == "" {
		return false, nil
	}
	if k.OnlyUnserved && !unserved {
		k.WhyNot = "its instances may have served, and a detached one would miss the group's termination hook"
		return false, nil
	}
	// With the decrement, Auto Scaling launches nothing in its place.
	err = write(ctx, env, "lowered the minimum size of "+green.Name+" to 0", func(ctx context.Context) error {
		return env.Cloud.Groups.Update(ctx, green.Name, cloud.GroupChange{Min: new(0)})
	})
	if err == nil {
		err = detach(ctx, env, id, true)
	}
	return true, settle(ctx, env, err, patience)
}

// InPlace detaches the instance that Choose gave, which the desired capacity must already leave out.
// It reports whether AWS has accepted that. One that takes requests gets a single try.
func InPlace(ctx context.Context, env *step.Env, id string, serves bool) (accepted bool, err error) {
	limit := patience
	if serves {
		limit = 0
	}
	err = settle(ctx, env, detach(ctx, env, id, false), limit)
	return env.Keeping().Accepted, err
}

// detach tags and records the instance first, so that no kill can leave it unknown.
func detach(ctx context.Context, env *step.Env, id string, decrement bool) error {
	k, group := env.Keeping(), env.Green.Name
	mayHaveLanded := k.Instance != ""
	if !mayHaveLanded && !hasRoom(ctx, env) {
		k.WhyNot = fmt.Sprintf("%s already keeps %d", env.Spec.Service, orchestrator.MostFailedInstances)
		return nil
	}
	err := write(ctx, env, "tagged "+id+" as the failed instance to keep", func(ctx context.Context) error {
		return env.Cloud.LoneInstances.Tag(ctx, id, cloud.Tag{Key: tags.Failed, Value: env.Spec.Service})
	})
	if err == nil {
		k.Instance, k.Tried = id, env.Now()
		env.Run.KeepFailed(entry(env))
		err = write(ctx, env, fmt.Sprintf("detaching %s from %s", id, group), func(ctx context.Context) error {
			return env.Cloud.LoneInstances.Detach(ctx, group, id, decrement)
		})
		k.Tried, k.Accepted = env.Now(), err == nil
	}
	if !observe.IsRefusal(err) || mayHaveLanded {
		return err
	}
	env.Run.ForgetFailed(id)
	k.Instance, k.Tried, k.Refused = "", time.Time{}, append(k.Refused, id)
	if anotherMayDo := !errors.Is(err, cloud.ErrDenied) && len(k.Refused) < mostRefused; anotherMayDo {
		env.Run.Notice(err.Error())
		return nil
	}
	return err
}

func entry(env *step.Env) orchestrator.FailedInstance {
	k, release := env.Keeping(), env.Run.Release
	return orchestrator.FailedInstance{
		ID: k.Instance, Region: release.Plan.Region, Release: release.Number, Version: release.Plan.Version,
		Until: env.Now().Add(env.Spec.KeepFailed), Changed: k.Tried,
	}
}

// hasRoom first drops from a full record what a person has terminated, or taken over.
func hasRoom(ctx context.Context, env *step.Env) bool {
	if len(env.Run.FailedInstances()) < orchestrator.MostFailedInstances {
		return true
	}
	for _, earlier := range env.Run.FailedInstances() {
		fate, err := fateOf(ctx, env, earlier)
		if err == nil && fate != orchestrator.FateKept && fate != orchestrator.FateUnsure {
			env.Run.ForgetFailed(earlier.ID)
		}
	}
	return len(env.Run.FailedInstances()) < orchestrator.MostFailedInstances
}

func write(ctx context.Context, env *step.Env, message string, call func(context.Context) error) error {
	if k := env.Keeping(); k.Began.IsZero() {
		k.Began = env.Now()
	}
	return env.Write(ctx, message, func(ctx context.Context) error {
		ctx, cancel := env.Run.Clock().WithTimeout(ctx, callWithin)
		defer cancel()
		return call(ctx)
	})
}

// settle has a failed call repeated until the limit, and then ends the tries. No refusal reaches the engine.
func settle(ctx context.Context, env *step.Env, err error, limit time.Duration) error {
	k := env.Keeping()
	_, fromAWS := errors.AsType[*cloud.Error](err)
	if !fromAWS || ctx.Err() != nil || !observe.IsRefusal(err) && !env.Passed(k.Began.Add(limit)) {
		return err
	}
	k.WhyNot = "cutover " + err.Error()
	return nil
}

// AwaitDetach comes before a forced delete, which would take an instance that is still draining with it.
func AwaitDetach(env *step.Env, obs *observe.Observation, green *cloud.Group) step.Progress {
	k := env.Keeping()
	if !Open(env) || k.Instance == "" {
		return step.Done
	}
	drained := k.Tried.Add(env.LongestDrain(env.Green))
	leaving := firstOf(observe.InstancesIn(green, cloud.DetachingInstance), []string{k.Instance}) != ""
	if env.Propagated(k.Tried) && !leaving || env.Passed(drained.Add(detachSlack)) {
		return step.Done
	}
	return env.Wait(obs, drained, "waiting for %s, which is kept, to leave %s", k.Instance, green.Name)
}
