package health

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/capacity"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/diagnose"
	"github.com/cutover/cutover/internal/deploy/inplace"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/internal/deploy/teardown"
	"github.com/cutover/cutover/internal/deploy/traffic"
	"github.com/cutover/cutover/orchestrator"
)

// Reading is how green stands at one look.
type Reading struct {
	*observe.Observation
	Healthy int
	// Known is false while the look may predate our own writes.
	Known bool
	shown bool
}

// sizer takes in what others have done to the sizes, and keeps what is needed from being scaled in.
type sizer struct {
	follow, hold func(context.Context, *step.Env, *observe.Observation) error
}

func sizerFor(env *step.Env) sizer {
	if env.InPlace != nil {
		return sizer{inplace.FollowOwner, inplace.Hold}
	}
	followGroups := func(_ context.Context, env *step.Env, obs *observe.Observation) error {
		capacity.FollowSizes(env, obs)
		return nil
	}
	return sizer{followGroups, capacity.HoldMinimums}
}

// FollowGreen is the look that every step from creation to the point of no return takes. It fails a
// green that has died. It also writes: it holds the minimum sizes and the weights, and removes leftovers.
func FollowGreen(ctx context.Context, env *step.Env) (Reading, error) {
	obs, err := env.Observe(ctx)
	if err != nil {
		return Reading{}, err
	}
	if err := CheckGreenExists(env, obs); err != nil {
		return Reading{}, err
	}
	green, before := obs.Group(env.Green), env.GreenCapacity()
	sizes := sizerFor(env)
	if err := sizes.follow(ctx, env, obs); err != nil {
		return Reading{}, err
	}
	now := Reading{Observation: obs, shown: green != nil}
	if green == nil {
		return now, nil
	}
	diagnose.NoteComplaints(env, obs, green)
	unexplained, err := followLosses(ctx, env, obs, green)
	if err != nil {
		return now, err
	}
	now.Healthy, now.Known = greenHealthy(env, obs), green.Min >= env.Green.Held || env.Propagated(env.Green.HeldAt)
	notePeak(env, now.Healthy)
	loadGrew := env.GreenCapacity() > before && now.Healthy > 0
	launchesLost := env.InPlace != nil && env.Short && inplace.WasScaledIn(env, obs)
	if loadGrew || launchesLost {
		giveTimeToBoot(env)
	}
	if now.Known {
		if err := checkAlive(env, now, unexplained); err != nil {
			return now, err
		}
	}
	if err := standIn(ctx, env, now); err != nil {
		return now, err
	}
	if err := holdWeights(ctx, env); err != nil {
		return now, err
	}
	if err := sizes.hold(ctx, env, obs); err != nil {
		return now, err
	}
	return now, teardown.RemoveEarly(ctx, env, obs)
}

// holdWeights does not finish an interrupted change of weights for a green that has
// just been seen to fail. The next read decides whether it lives.
func holdWeights(ctx context.Context, env *step.Env) error {
	router := traffic.For(env)
	awaitsSecondRead := env.UnhealthyReads == 1
	if weight := router.Weight(); awaitsSecondRead && weight.InDoubt && weight.Percent > 0 {
		return nil
	}
	return router.Hold(ctx)
}

func notePeak(env *step.Env, healthy int) {
	whole := healthy >= env.GreenCapacity()
	if whole && (env.Short || env.PeakHealthy != env.GreenCapacity()) {
		env.PeakHealthy, env.PeakHealthyAt, env.Lost.ReplaceBy = env.GreenCapacity(), env.Now(), time.Time{}
	}
	env.Short = !whole
}

// giveTimeToBoot is for instances that were asked for only now.
func giveTimeToBoot(env *step.Env) {
	until := env.Now().Add(env.Spec.HealthTimeout)
	if !env.Lost.ReplaceBy.IsZero() {
		env.Lost.ReplaceBy = until
	}
	if !env.InBake {
		env.Run.Release.Deadline = until
	}
}

// checkAlive gives no verdict while it is unexplained why an instance has left.
func checkAlive(env *step.Env, now Reading, unexplained bool) error {
	name, replaceBy := env.GreenName(), env.Lost.ReplaceBy
	switch {
	case dying(env, now.Healthy) && !unexplained:
		env.Show(now.Observation, env.Run.Release.Deadline, "%s has died", name)
		return diagnose.Fail(env, now.Observation, "%s was healthy, and then fell to %d of %d", name, now.Healthy,
			env.PeakHealthy)
	case !replaceBy.IsZero() && env.Passed(replaceBy):
		env.Show(now.Observation, replaceBy, "%s is out of time", name)
		return diagnose.Fail(env, now.Observation,
			"%s lost instances to AWS or an owner, and had only %d of %d healthy after the health timeout of %s",
			name, now.Healthy, env.GreenCapacity(), env.Spec.HealthTimeout)
	}
	return nil
}

// dying goes by the proven capacity, so that growth is not taken for death.
func dying(env *step.Env, healthy int) bool {
	var dead bool
	env.UnhealthyReads, dead = judgeLife(healthy, env.PeakHealthy, env.UnhealthyReads)
	return dead
}

// judgeLife takes in one more read. A single one may be stale, so death takes two in a row.
func judgeLife(healthy, peakHealthy, unhealthyReads int) (reads int, dead bool) {
	const enough = 2
	if observe.MostOf(healthy, peakHealthy) {
		return 0, false
	}
	reads = min(unhealthyReads+1, enough)
	return reads, reads == enough
}

// CheckGreenExists fails the release, without blaming the version, if green has been deleted.
func CheckGreenExists(env *step.Env, obs *observe.Observation) error {
	if env.IsDeleted(obs, env.Green) {
		env.Run.Release.Inconclusive = true
		return orchestrator.Fail("someone deleted %s while it was being released", env.Green.Name)
	}
	return nil
}

// AwaitCapacity waits for green to reach the capacity needed, until the step's deadline.
func AwaitCapacity(ctx context.Context, env *step.Env, now Reading) (step.Progress, error) {
	deadline, bootEnds := env.Deadline(env.Spec.HealthTimeout), firstBootEnds(env, now)
	firstBoot := !bootEnds.IsZero() && bootEnds.Before(deadline)
	if firstBoot {
		deadline = bootEnds
	}
	if err := FollowLaunches(ctx, env, now.Observation); err != nil {
		return step.Again, err
	}
	standing := fmt.Sprintf("%d of %d healthy", now.Healthy, env.GreenCapacity())
	if zones := BareZones(env, now.Observation); now.Healthy >= env.GreenCapacity() && len(zones) > 0 {
		standing += ", and none in " + describe.List(zones)
	}
	if now.Known && env.Passed(deadline) {
		extended, err := outwaitLosses(ctx, env, now.Observation, env.GreenCapacity()-now.Healthy)
		if extended {
			env.FirstBoot().Unproven = false // the replacements get the whole health timeout
		}
		if extended || err != nil {
			return step.Again, err
		}
		env.Show(now.Observation, deadline, "%s is out of time", env.GreenName())
		return step.Again, diagnose.Fail(env, now.Observation, "%s had %s %s",
			env.GreenName(), standing, outOfTime(env, firstBoot))
	}
	waiting := env.Wait(now.Observation, deadline, "%s has %s", env.GreenName(), standing)
	if green := now.Group(env.Green); green != nil && observe.UnitsIn(green, cloud.InService) >= env.GreenCapacity() {
		return env.Expectantly(waiting), nil
	}
	return waiting, nil
}

// Ready reports whether blue may be detached.
func Ready(env *step.Env, now Reading) bool {
	// In place, the last step before the point of no return fills such zones.
	covers := env.InPlace != nil || len(BareZones(env, now.Observation)) == 0
	return now.Healthy >= env.GreenCapacity() && covers
}

// BareZones lists the zones that would lose their last target with blue, when
// cross-zone balancing is off. A green too small to cover its zones cannot be held to that.
func BareZones(env *step.Env, obs *observe.Observation) []string {
	blue, green := obs.Group(env.Blue), obs.Group(env.Green)
	if !env.HasZonalTargets() || blue == nil || green == nil || env.GreenCapacity() < env.RequiredCapacity {
		return nil
	}
	if len(observe.InstancesIn(green, cloud.InService)) < len(env.Subnets) {
		return nil
	}
	zonesOf := func(g *cloud.Group, s *state.Side) []string {
		var zones []string
		for _, instance := range g.Instances {
			if obs.Passes(instance, s.TargetGroups) && slices.Contains(green.Zones, instance.Zone) {
				zones = append(zones, instance.Zone)
			}
		}
		return sets.Union(zones)
	}
	return sets.Without(zonesOf(blue, env.Blue), zonesOf(green, env.Green))
}

// greenHealthy is green's healthy capacity. A worker that has done its work and retired has proven itself.
func greenHealthy(env *step.Env, obs *observe.Observation) int {
	healthy := obs.Healthy(obs.Group(env.Green), env.Green.TargetGroups)
	return max(healthy, min(healthy+env.Lost.Retired, env.GreenCapacity()))
}

// Shown reports whether the read showed green's group at all.
func (now Reading) Shown() bool { return now.shown }

// AwaitShown is a step's answer to a read that did not.
func (now Reading) AwaitShown(env *step.Env) step.Progress {
	if now.Observation == nil {
		return step.Again
	}
	return env.Wait(now.Observation, time.Time{}, "waiting for AWS to show %s", env.Green.Name)
}
