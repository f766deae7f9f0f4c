package diagnose

import (
	"context"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/internal/text/redact"
	"github.com/cutover/cutover/orchestrator"
)

// The bounds of the evidence, and of the time that a rollback waits for it.
const (
	mostLines     = 10
	consoleLines  = 30
	mostConsoles  = 3
	examineWithin = 3 * time.Second
)

// keepHealth starts the evidence, from the look that found green bad.
func keepHealth(env *step.Env, obs *observe.Observation, green *cloud.Group) {
	evidence := &orchestrator.Evidence{LikelyCause: blameHealth(env, obs, green)}
	var ill, well []string
	for i, instance := range obs.Describe(green, "", env.Green.TargetGroups).Instances {
		if obs.Passes(green.Instances[i], env.Green.TargetGroups) {
			well = append(well, instance.ID+": "+instance.String())
			continue
		}
		ill = append(ill, instance.ID+": "+instance.String())
		env.Suspects = append(env.Suspects, instance.ID)
	}
	evidence.Health = slices.Concat(ill, well)[:min(len(ill)+len(well), mostLines)]
	// One that has been replaced ran for long enough to say why.
	env.Suspects = sets.InOrder(slices.Concat(env.Replaced[:min(len(env.Replaced), 1)], env.Suspects))
	env.Suspects, env.Examined = env.Suspects[:min(len(env.Suspects), mostConsoles)], false
	env.Run.Release.Evidence, env.Grace = evidence, green.Grace
	if env.Keeping() != nil {
		noteRejected(env, obs, green)
	}
}

// noteRejected tells the instances that have failed from those that are still starting. After the detach nothing can.
func noteRejected(env *step.Env, obs *observe.Observation, green *cloud.Group) {
	isUnhealthy := func(t cloud.Target) bool { return t.State == cloud.TargetUnhealthy || observe.IsStopped(t) }
	rejected := observe.InstancesWhere(green, func(i cloud.Instance) bool {
		return !i.Healthy || obs.Has(i, env.Green.TargetGroups, isUnhealthy)
	})
	env.Rejected = rejected[:min(len(rejected), mostLines)]
}

// Examine reads what will be gone with green. Nothing that fails here
// stops the rollback.
func Examine(ctx context.Context, env *step.Env) error {
	limited, cancel := env.Run.Clock().WithTimeout(ctx, min(examineWithin, env.Spec.Lease/3))
	defer cancel()
	var activities []cloud.Activity
	consoles, errs := make([]string, len(env.Suspects)), make([]error, len(env.Suspects)+1)
	reads := []func(){func() { activities, errs[0] = env.GreenActivities(limited) }}
	for i, id := range env.Suspects {
		reads = append(reads, func() { consoles[i], errs[i+1] = env.Cloud.Instances.Console(limited, id) })
	}
	orchestrator.Together(env.Run.Clock(), reads...)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	evidence := env.Run.Release.Evidence
	for _, activity := range slices.Backward(activities[:min(len(activities), mostLines)]) {
		evidence.Activities = append(evidence.Activities,
			describe.Clip(describe.Activity(activity), describe.LongestMessage))
	}
	for i, id := range env.Suspects {
		if tail := redact.Tail(consoles[i], consoleLines); tail != "" {
			evidence.Consoles = append(evidence.Consoles, orchestrator.Console{Instance: id, Tail: tail})
		} else if errs[i+1] == nil {
			evidence.Missing = append(evidence.Missing, "the console of "+id+" was empty")
		}
	}
	for _, err := range errs {
		if err != nil {
			evidence.Missing = append(evidence.Missing, describe.Clip(err.Error(), describe.LongestMessage))
		}
	}
	evidence.LikelyCause = likelyCause(env, evidence, activities)
	env.Examined = true
	return nil
}

// BlameGate keeps the evidence when a gate has found green bad. Its cause needs no guess.
func BlameGate(env *step.Env, obs *observe.Observation) {
	green := obs.Group(env.Green)
	if green == nil || env.Run.Release.Inconclusive {
		return
	}
	keepHealth(env, obs, green)
	env.Run.Release.Evidence.LikelyCause = ""
	if serving := observe.InstancesIn(green, cloud.InService); len(env.Suspects) == 0 {
		env.Suspects = serving[:min(len(serving), 1)]
	}
	env.FailedGate = true
}
