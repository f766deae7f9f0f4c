package health

import (
	"fmt"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/orchestrator"
)

// This file times green's first boot, and holds it to the limit of --health-timeout auto.

// NoteBooted goes where green has become healthy. It keeps the time of a first boot that was watched throughout.
func NoteBooted(env *step.Env) {
	boot, release := env.FirstBoot(), env.Run.Release
	took := env.Now().Sub(env.Launched).Round(time.Second)
	watched := !state.Later(release.TakenOver, release.Reopened).After(env.Launched) && took <= env.Spec.HealthTimeout
	// Without its status checks, a worker seems healthy as soon as it runs.
	booted := !env.Launched.IsZero() && env.GreenCapacity() > 0 && !env.StatusUnread && took > 0
	if boot.Setup != "" && watched && booted {
		release.Boot = &orchestrator.Boot{Took: took, Setup: boot.Setup}
	}
	*boot = state.FirstBoot{Limit: boot.Limit}
}

// firstBootEnds is when an image that has yet to show one healthy instance counts as broken, or zero.
// A wait for capacity says nothing of the image, so the time starts once every instance runs.
func firstBootEnds(env *step.Env, now Reading) time.Time {
	boot, green := env.FirstBoot(), now.Group(env.Green)
	if boot.Unproven = boot.Unproven && now.Healthy == 0; !boot.Unproven || green == nil {
		return time.Time{}
	}
	if boot.Running.IsZero() {
		if observe.UnitsIn(green, cloud.InService, cloud.PendingWait) < env.GreenCapacity() {
			return time.Time{}
		}
		boot.Running = env.Now()
	}
	return env.WaitingSince(state.Later(boot.Running, env.Run.Release.TakenOver)).Add(boot.Limit)
}

// outOfTime says which limit has passed and, if cutover chose it, how to give more.
func outOfTime(env *step.Env, firstBoot bool) string {
	limit := env.Spec.HealthTimeout
	switch {
	case firstBoot:
		return fmt.Sprintf(
			"after running for %s, the limit that --health-timeout auto took from earlier boots. "+
				"If this version needs longer, deploy it once with --health-timeout %s",
			describe.Duration(env.FirstBoot().Limit), describe.Duration(limit))
	case env.Spec.AutoHealthTimeout && env.Run.Release.Plan.Kind == orchestrator.KindDeploy:
		return fmt.Sprintf(
			"after the health timeout of %s. If this version needs longer, deploy it once with --health-timeout %s",
			describe.Duration(limit), describe.Duration(2*limit))
	default:
		return fmt.Sprintf("after the health timeout of %s", limit)
	}
}
