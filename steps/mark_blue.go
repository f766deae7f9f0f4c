package steps

import (
	"context"
	"fmt"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/orchestrator"
)

var markBlue = definition{
	name: "mark-blue", do: doMarkBlue, undo: unmarkBlue,
	undoing: func(o outline) string { return "removing cutover's tag from " + o.Blue.Name },
	intent: func(o outline) string {
		return fmt.Sprintf("tag %s as handed over, so that the Lambda may finish the release", o.Blue.Name)
	},
}

// doMarkBlue tags a group that was handed over. The Lambda cannot do that itself,
// or a tag would not limit what it may delete.
func doMarkBlue(ctx context.Context, env *step.Env) (step.Progress, error) {
	obs, err := env.ObserveGroups(ctx)
	if err != nil {
		return step.Again, err
	}
	blue := obs.Group(env.Blue)
	marked := blue != nil && blue.Tag(tags.HandedOver) == env.Spec.Service
	// Reads may still show a tag that the last release has taken off.
	believable := !env.MarkInDoubt || !env.Marked.IsZero() || env.Propagated(env.Run.Release.Started)
	switch {
	case env.IsDeleted(obs, env.Blue), marked && believable:
		return step.Done, nil // one that is gone is for the next step to find
	case blue == nil:
		return env.Wait(obs, time.Time{}, "waiting for AWS to show %s", env.Blue.Name), nil
	}
	env.Marked = env.Now()
	err = markHandedOver(ctx, env, blue.Name)
	if observe.IsRefusal(err) && marked {
		return step.Done, nil
	}
	if observe.IsRefusal(err) {
		env.Marked, env.Run.Release.Inconclusive = time.Time{}, true
		return step.Again, orchestrator.Fail(
			"%v. Only a command may set that tag, and the Lambda may not: deploy again", err)
	}
	return step.Done, err
}

func markHandedOver(ctx context.Context, env *step.Env, group string) error {
	message := fmt.Sprintf("tagged %s as handed over to %s", group, env.Spec.Service)
	return env.Write(ctx, message, func(ctx context.Context) error {
		return env.Cloud.Lifecycle.Tag(ctx, group, cloud.Tag{Key: tags.HandedOver, Value: env.Spec.Service})
	})
}

// markLeftover lets the Lambda finish a destroy. A refusal stops nothing, since a command needs no tag.
func markLeftover(ctx context.Context, env *step.Env, obs *observe.Observation, s *state.Side) error {
	if g := obs.Group(s); g != nil && !g.Deleting {
		if err := markHandedOver(ctx, env, g.Name); err != nil && !observe.IsRefusal(err) {
			return err
		}
	}
	env.ToMark = sets.Without(env.ToMark, []string{s.Name})
	return nil
}

func unmarkBlue(ctx context.Context, env *step.Env) (step.Progress, error) {
	obs, err := env.ObserveGroups(ctx)
	if err != nil {
		return step.Again, err
	}
	blue := obs.Group(env.Blue)
	if blue == nil || blue.Deleting {
		return step.Done, nil
	}
	if blue.Tag(tags.HandedOver) == "" && env.Propagated(env.Marked) {
		return step.Done, nil
	}
	if waiting := env.AwaitLateWrite(obs); !waiting.Done {
		return waiting, nil
	}
	err = env.Write(ctx, "took the tag "+tags.HandedOver+" off "+env.Blue.Name, func(ctx context.Context) error {
		return env.Cloud.Lifecycle.Untag(ctx, env.Blue.Name, tags.HandedOver)
	})
	if observe.IsRefusal(err) {
		env.Report("%s may still have the tag %s, which does no harm: %v", env.Blue.Name, tags.HandedOver, err)
		return step.Done, nil
	}
	return step.Done, err
}
