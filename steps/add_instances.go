package steps

import (
	"context"
	"fmt"
	"time"

	"github.com/cutover/cutover/internal/deploy/health"
	"github.com/cutover/cutover/internal/deploy/inplace"
	"github.com/cutover/cutover/internal/deploy/step"
)

var addInstances = definition{
	name: "add-instances", do: doAddInstances,
	intent: func(o outline) string {
		limit := o.Spec.HealthTimeout
		switch {
		case o.Recalls:
			return fmt.Sprintf("wait up to %s for %d to be healthy, launching any that are missing", limit,
				o.RequiredCapacity)
		case o.Draft.Plan.Batches > 1:
			return fmt.Sprintf("add a batch of %d, and wait up to %s for it to be healthy",
				max(o.Surge(o.Spec), o.InPlace.LeastSurge), limit)
		default:
			return fmt.Sprintf("add new instances up to %d, and wait up to %s for them to be healthy",
				o.RequiredCapacity, limit)
		}
	},
}

// doAddInstances grows green by as much as the surge has room for.
func doAddInstances(ctx context.Context, env *step.Env) (step.Progress, error) {
	now, err := health.FollowGreen(ctx, env)
	if err != nil || !now.Shown() {
		return now.AwaitShown(env), err
	}
	if inplace.CanaryFillsSurge(env, now.Observation) {
		if waiting, err := endSpareOld(ctx, env, now); err != nil || !waiting.Done {
			return waiting, err
		}
	}
	if waiting := inplace.BeginBatch(env, now.Observation); !waiting.Done {
		return waiting, nil
	}
	p, err := growInPlace(ctx, env, now)
	env.InPlace.InBatch = !p.Done
	return p, err
}

// growInPlace is done once green is healthy at the size of its stage.
func growInPlace(ctx context.Context, env *step.Env, now health.Reading) (step.Progress, error) {
	if err := inplace.ReplaceDead(ctx, env, now.Observation, env.Green); err != nil {
		return step.Again, err
	}
	if waiting, err := inplace.Grow(ctx, env, now.Observation); err != nil || !waiting.Done {
		return step.Progress{After: waiting.After}, err
	}
	if !health.Ready(env, now) {
		return health.AwaitCapacity(ctx, env, now)
	}
	health.NoteBooted(env)
	env.ClearDeadline()
	env.Show(now.Observation, time.Time{}, "%s has %d of %d healthy", env.GreenName(), now.Healthy, env.GreenCapacity())
	return step.Done, nil
}
