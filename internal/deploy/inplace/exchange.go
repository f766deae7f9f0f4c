package inplace

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/keepfailed"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/orchestrator"
)

// This file grows the side that stays, and scales the other in.

// scaleInTime is how long Auto Scaling gets to act on a lowered desired capacity.
const scaleInTime = time.Minute

// Grow launches green up to its stage. It is done once that has been asked for.
func Grow(ctx context.Context, env *step.Env, obs *observe.Observation) (step.Progress, error) {
	p, g := env.InPlace, whole(env, obs)
	if g == nil {
		return awaitCurrent(env, obs), nil
	}
	if waiting, err := AwaitNoPool(ctx, env, obs); err != nil || !waiting.Done {
		return waiting, err
	}
	t := tallyOf(env, obs)
	size := t.goes.active + env.GreenCapacity() + p.ForZones
	// A stale read may show an old instance that has just been scaled in.
	doubtful := size > t.required+t.surge+p.ForZones && !env.Propagated(p.ResizedAt)
	switch {
	case size <= p.Size:
		return step.Done, nil
	case doubtful, !isCurrent(env, g), isScalingIn(env, obs):
		return awaitCurrent(env, obs), nil
	}
	env.Launched = env.Now()
	env.ClearDeadline()
	return step.Done, resize(ctx, env, g, size, nil)
}

// BeginBatch sets green's stage to what the surge has room for. It is done once that has been possible.
func BeginBatch(env *step.Env, obs *observe.Observation) step.Progress {
	p := env.InPlace
	switch {
	case p.InBatch:
		return step.Done
	case !isCurrent(env, whole(env, obs)) || isScalingIn(env, obs):
		return awaitCurrent(env, obs)
	case !p.AllAtOnce && mayHaveUnseenBlue(env, obs):
		return env.Wait(obs, time.Time{}, "waiting for AWS to show the instances that %s is launching", name(env))
	}
	env.Stage, p.InBatch = nil, true
	if batch := tallyOf(env, obs).nextBatch(); !p.AllAtOnce && batch < env.RequiredCapacity {
		env.Stage = &state.Stage{Least: orchestrator.Amount{N: batch}}
	}
	return step.Done
}

// mayHaveUnseenBlue reports whether the capacity that a read lacks may have been launched before the version changed.
// A batch that took that capacity for room would exceed the surge.
func mayHaveUnseenBlue(env *step.Env, obs *observe.Observation) bool {
	return tallyOf(env, obs).active() < env.Load.Blue && !env.Propagated(env.InPlace.SetAt)
}

// CanaryFillsSurge reports whether the new instances that have passed leave no room for a batch.
func CanaryFillsSurge(env *step.Env, obs *observe.Observation) bool {
	if p := env.InPlace; p.InBatch || p.AllAtOnce {
		return false
	}
	t := tallyOf(env, obs)
	return t.stays.healthy > 0 && t.isFull() && !t.hasRoomForAll()
}

// HasRoomForAll reports whether all of green fits beside what is left of blue.
func HasRoomForAll(env *step.Env, obs *observe.Observation) bool {
	return env.InPlace.AllAtOnce || tallyOf(env, obs).hasRoomForAll()
}

// awaitSpare waits for the side that stays to carry more.
func awaitSpare(env *step.Env, obs *observe.Observation, t tally) (step.Progress, error) {
	limit := env.Spec.HealthTimeout + mostStallTime
	if !env.InPlace.TurnedBack && env.Passed(waitingSince(env).Add(limit)) {
		return step.Again, orchestrator.AskPerson(fmt.Errorf(
			"after %s, %s has only %d of %d healthy, so the last old instances stay: look at the group's activity history",
			limit,
			env.GreenName(),
			t.stays.healthy,
			t.floor,
		))
	}
	return env.Wait(obs, time.Time{}, "waiting for %d healthy in %s before more instances go: it has %d", t.floor,
		name(env), t.stays.healthy), nil
}

// MakeRoom ends the old instances that can be spared. It is done once they are gone.
func MakeRoom(ctx context.Context, env *step.Env, obs *observe.Observation) (step.Progress, error) {
	g := whole(env, obs)
	if !isCurrent(env, g) {
		return awaitCurrent(env, obs), nil
	}
	t := tallyOf(env, obs)
	moved, err := shrink(ctx, env, obs, t)
	switch {
	case err != nil || moved:
		return step.Again, err
	case t.leaving > 0 || isScalingIn(env, obs) || t.isFull() && hasJobs(env, obs):
		return awaitExits(env, obs, env.Blue)
	case t.isFull() && t.goes.active > 0 && !keepsZones(env, obs, t):
		return awaitSpare(env, obs, t)
	}
	return step.Done, nil
}

// Finish makes the next move toward a group that has only the side that stays. It is done once that is so.
func Finish(ctx context.Context, env *step.Env, obs *observe.Observation, canLaunch bool) (step.Progress, error) {
	p, g := env.InPlace, whole(env, obs)
	_, goes := sides(env)
	keepsParked := !p.TurnedBack && env.Spec.KeepOld > 0
	if !keepsParked {
		if ended, err := EndParked(ctx, env, obs, goes); ended || err != nil {
			return step.Again, err
		}
	}
	if !isCurrent(env, g) {
		return awaitCurrent(env, obs), nil
	}
	t := tallyOf(env, obs)
	if keepsParked {
		t.goes.parked = 0
	}
	if moved, err := shrink(ctx, env, obs, t); moved || err != nil {
		return step.Again, err
	}
	size := t.size()
	if !canLaunch {
		size = min(size, max(p.Size, t.active()))
	}
	switch {
	case isScalingIn(env, obs):
	case size < g.Desired && t.active() < g.Desired && p.TurnedBack:
		return step.Again, cancelLaunches(ctx, env, obs, size)
	case size > p.Size || g.Min < p.Size:
		return step.Again, resize(ctx, env, g, max(size, p.Size), nil)
	case t.goes.active > 0 && canLaunch && onlyZonesHold(env, obs, t):
		p.ForZones++
		return step.Again, nil
	case t.goes.active > 0 && !hasJobs(env, obs):
		return awaitSpare(env, obs, t)
	case t.goes.active+t.goes.parked+t.leaving == 0:
		return step.Done, nil
	}
	return awaitExits(env, obs, goes)
}

// cancelLaunches drops the capacity that was asked for green, and that it never got.
func cancelLaunches(ctx context.Context, env *step.Env, obs *observe.Observation, size int) error {
	if err := protect(ctx, env, obs.Group(env.Blue).Instances); err != nil {
		return err
	}
	return resize(ctx, env, whole(env, obs), size, &size)
}

// Standing is how the side that stays compares with what it must carry.
func Standing(env *step.Env, obs *observe.Observation) (healthy, needed int) {
	t := tallyOf(env, obs)
	return t.stays.healthy, t.floor
}

func awaitCurrent(env *step.Env, obs *observe.Observation) step.Progress {
	return env.Wait(obs, time.Time{}, "waiting for AWS to show the sizes of %s", name(env))
}

// isScalingIn reports whether Auto Scaling has yet to end an instance that the desired capacity leaves out.
func isScalingIn(env *step.Env, obs *observe.Observation) bool {
	g := whole(env, obs)
	excess := observe.UnitsWhere(g, state.IsActive) - g.Desired
	return slices.ContainsFunc(g.Instances, func(i cloud.Instance) bool {
		ours := !i.Protected || slices.Contains(env.InPlace.Exposed, i.ID)
		return state.IsActive(i) && i.Units <= excess && ours
	}) && !env.Passed(env.InPlace.ResizedAt.Add(2*scaleInTime))
}

func hasJobs(env *step.Env, obs *observe.Observation) bool {
	_, goes := sides(env)
	return len(jobsOf(env, obs.Group(goes))) > 0
}

// shrink scales in whatever can be spared, and reports whether it did anything.
func shrink(ctx context.Context, env *step.Env, obs *observe.Observation, t tally) (bool, error) {
	p, g := env.InPlace, whole(env, obs)
	stays, goes := sides(env)
	scalingIn := isScalingIn(env, obs)
	if scalingIn && !env.Passed(p.ResizedAt.Add(scaleInTime)) {
		return abandonLaunches(ctx, env, obs, goes)
	}
	victims := victimsOf(env, obs, t)
	// One that is launching cannot be protected, and a scale-in might take it instead.
	launching := slices.ContainsFunc(obs.Group(stays).Instances, state.IsLaunching)
	switch {
	case len(victims) == 0, launching && t.goes.active > 0:
		return false, nil
	case scalingIn && unitsOf(victims) <= t.active()-g.Desired:
		return true, terminate(ctx, env, idsOf(victims)) // Auto Scaling has not taken them
	}
	if canStillTurnBack(env) {
		if err := checkNoRefresh(ctx, env); err != nil {
			return false, err
		}
	}
	exposed := victims
	// Among healthy workers Auto Scaling may choose, since only it sees a job that begins at that moment.
	allAlike := t.goes.active > 0 && t.goes.healthy == t.goes.active && p.LeastSurge <= 1
	if len(goes.TargetGroups) == 0 && allAlike {
		exposed = slices.DeleteFunc(slices.Clone(obs.Group(goes).Instances), func(i cloud.Instance) bool {
			return hasJob(env, g, i)
		})
	}
	// The instance of --keep-failed stays protected, so the scale-in leaves it to be detached.
	toKeep := keepfailed.Choose(env, obs.Group(env.Green))
	isToKeep := func(i cloud.Instance) bool { return i.ID == toKeep }
	exposed = slices.DeleteFunc(slices.Clone(exposed), isToKeep)
	ids := idsOf(exposed)
	kept := slices.DeleteFunc(slices.Clone(g.Instances), func(i cloud.Instance) bool {
		return slices.Contains(ids, i.ID)
	})
	if err := protect(ctx, env, kept); err != nil {
		return false, err
	}
	if err := expose(ctx, env, exposed); err != nil {
		return false, err
	}
	p.OldEnded = p.OldEnded || goes == env.Blue
	size := t.active() - unitsOf(victims)
	if err := resize(ctx, env, g, size, &size); err != nil {
		return true, err
	}
	if i := slices.IndexFunc(victims, isToKeep); i >= 0 {
		return true, detach(ctx, env, obs, victims[i])
	}
	return true, nil
}

func detach(ctx context.Context, env *step.Env, obs *observe.Observation, instance cloud.Instance) error {
	serves := obs.Has(instance, env.Green.TargetGroups, observe.IsHealthy)
	accepted, err := keepfailed.InPlace(ctx, env, instance.ID, serves)
	if p := env.InPlace; accepted {
		p.Ended, p.EndedAt = append(p.Ended, instance.ID), env.Now()
	}
	return err
}

func canStillTurnBack(env *step.Env) bool {
	return !env.InPlace.TurnedBack && env.Run.Release.Step < env.Run.Release.Plan.NoReturn
}

// victimsOf is the instances that can be spared: those of the side that goes and, once that is gone, any beyond the need.
func victimsOf(env *step.Env, obs *observe.Observation, t tally) []cloud.Instance {
	g := whole(env, obs)
	from, goes := sides(env)
	most := t.stays.active - t.required
	if t.goes.active > 0 {
		from, most = goes, t.goes.active
	} else if t.stays.healthy < t.floor || canStillTurnBack(env) {
		return nil
	}
	// While the service is short, a read that shows a healthy instance as it booted must not end it.
	mayBeStale := from == env.Green && !env.Propagated(env.PeakHealthyAt) && env.UnhealthyReads < 2
	believesIllness := t.healthy() >= t.floor || !mayBeStale
	var candidates []candidate
	filled := filledZones(env, obs, t)
	for _, instance := range obs.Group(from).Instances {
		healthy := obs.Passes(instance, from.TargetGroups)
		if state.IsActive(instance) && !hasJob(env, g, instance) && (healthy || believesIllness) {
			candidates = append(candidates, candidate{instance, healthy, filled[instance.Zone]})
		}
	}
	zones := healthyByZone(env, obs, g)
	chosen := choose(candidates, zones, keepsZones(env, obs, t), t.spare(), most)
	// With no surge, one instance must go before its replacement can come.
	stuck := t.surge == 0 && t.isFull() && t.isSettled() && t.stays.active < t.required
	if len(chosen) == 0 && from == goes && stuck && believesIllness {
		chosen = choose(candidates, zones, false, math.MaxInt, most)
		chosen = chosen[:min(len(chosen), 1)]
	}
	return chosen
}

// abandonLaunches ends the wait of instances that were never registered. A worker
// may already be working, so its hooks are left to run.
func abandonLaunches(ctx context.Context, env *step.Env, obs *observe.Observation, s *state.Side) (bool, error) {
	ids := observe.InstancesIn(obs.Group(s), cloud.PendingWait)
	if len(ids) == 0 || len(s.TargetGroups) == 0 || !env.Run.Due("abandon", 10*time.Second) {
		return false, nil
	}
	for _, id := range ids[:min(len(ids), endsPerAdvance)] {
		err := env.Write(ctx, "abandoned the launch of "+id, func(ctx context.Context) error {
			return env.Cloud.Members.AbandonLaunch(ctx, s.Name, id)
		})
		if observe.IgnoreNotFound(err) != nil {
			return false, err
		}
	}
	return true, nil
}
