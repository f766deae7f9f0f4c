package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/deploy/gate"
	"github.com/cutover/cutover/internal/deploy/health"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

var pause = definition{
	name: "pause", do: doPause,
	intent: func(o outline) string {
		return fmt.Sprintf("wait up to %s for `cutover promote`", o.Spec.PauseTimeout)
	},
}

// doPause waits for a person. Health is watched meanwhile, and so are the continuous
// gates once green has traffic.
func doPause(ctx context.Context, env *step.Env) (step.Progress, error) {
	release, service := env.Run.Release, env.Spec.Service
	if release.Pause == nil {
		release.Pause = &orchestrator.Pause{Share: env.StepPercent(), Until: env.Now().Add(env.Spec.PauseTimeout)}
		release.Pause.Checked = needsItsProcess(env.Spec) &&
			slices.ContainsFunc(release.Plan.Steps[release.Step:], func(planned orchestrator.PlannedStep) bool {
				return strings.HasPrefix(strings.TrimPrefix(planned.Name, state.TrialPrefix), bake.name)
			})
		env.Run.Announce(orchestrator.Event{
			Type:  orchestrator.EventPaused,
			Share: new(env.StepPercent()),
			Group: env.Green.Name,
			Message: fmt.Sprintf("release %d of %s is paused %s, and rolls back at %s UTC unless it is promoted",
				release.Number, service, pausedAt(env), release.Pause.Until.UTC().Format(time.DateTime)),
			Until: release.Pause.Until, Advice: release.PauseAdvice(),
		})
	}
	now, err := followGreenAndGates(ctx, env)
	if err == nil {
		_, err = gate.Evaluate(ctx, env, gate.AtPause(env, release.Pause), gate.Window{Observed: now.Observation})
	}
	if err != nil {
		return step.Again, err
	}
	release.Pause.Unwatched = time.Time{}
	switch {
	case release.Pause.Promoted && env.UnhealthyReads > 0:
		// After a pause that nobody watched, this is the first read to show that green has died. That takes two.
		return env.Wait(now.Observation, time.Time{}, "%s has %d of %d healthy", env.GreenName(), now.Healthy,
			env.GreenCapacity()), nil
	case release.Pause.Promoted && health.Replacing(env):
		return health.AwaitReplacement(env, now), nil
	case release.Pause.Promoted:
		return step.Done, nil
	case env.Passed(release.Pause.Until):
		return step.Again, orchestrator.Fail("nobody promoted it within the pause timeout of %s", env.Spec.PauseTimeout)
	}
	return env.Wait(now.Observation, release.Pause.Until, "paused %s", pausedAt(env)), nil
}

// followGreenAndGates is the look of a step that waits outside a bake.
func followGreenAndGates(ctx context.Context, env *step.Env) (health.Reading, error) {
	now, err := health.FollowGreen(ctx, env)
	if err == nil && env.GreenHadTraffic() {
		continuous, _ := gate.Partition(gate.For(env.Spec, env.State))
		_, err = gate.Evaluate(ctx, env, continuous, gate.Window{Observed: now.Observation})
	}
	return now, err
}

// needsItsProcess reports whether a gate needs something that the record does not hold.
func needsItsProcess(spec orchestrator.Spec) bool {
	hasSecret := func(d metric.Definition) bool { return !d.ReportOnly && d.NeedsVouching() }
	return len(spec.CheckIDs)+len(spec.GateNames) > 0 || slices.ContainsFunc(spec.Metrics, hasSecret)
}

func pausedAt(env *step.Env) string {
	if env.StepPercent() == 0 && env.GreenHadTraffic() {
		return "after its canary"
	}
	return fmt.Sprintf("at %d%%", env.StepPercent())
}
