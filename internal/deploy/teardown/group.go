package teardown

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/capacity"
	"github.com/cutover/cutover/internal/deploy/keepfailed"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/internal/deploy/traffic"
	"github.com/cutover/cutover/orchestrator"
)

// RemoveEarly lets what clearAway began go on beside the release.
func RemoveEarly(ctx context.Context, env *step.Env, obs *observe.Observation) error {
	seen := env.Snapshot
	defer func() { env.Snapshot = seen }()
	for _, s := range env.Leftovers {
		if s.Early && !s.Gone && !s.Detached.IsZero() {
			// What goes wrong here says nothing of green, and comes up again at the end.
			_, _ = Remove(ctx, env, obs, s)
		}
	}
	return ctx.Err()
}

const (
	// removalPatience is how long a removal may go without a sign of progress.
	removalPatience = 15 * time.Minute
	// longestHook is AWS's limit on an instance's wait in a hook.
	longestHook = 48 * time.Hour
)

// Remove takes a group down gracefully: detach, drain, empty, delete. The observation
// must have targets: routing is checked in the same look that ends instances.
func Remove(ctx context.Context, env *step.Env, obs *observe.Observation, s *state.Side) (step.Progress, error) {
	if s.Part != nil {
		return step.Again, orchestrator.AskPerson(fmt.Errorf("group %s is its owner's, and is never deleted", s.Name))
	}
	g := obs.Group(s)
	if g == nil || g.Deleting || s.Ending() {
		return finishRemoval(ctx, env, obs, s)
	}
	if added := state.Strangers(g, s); len(added) > 0 {
		return step.Again, orchestrator.AskPerson(
			fmt.Errorf("someone attached %s to %s, where it may be serving: detach it", g.Name,
				strings.Join(added, " and ")),
		)
	}
	if s.Phase() < state.Draining {
		if waiting, err := traffic.AwaitIdle(ctx, env, obs, s); err != nil || !waiting.Done {
			return waiting, err
		}
		return step.Again, traffic.Detach(ctx, env, obs, s)
	}
	if waiting, err := traffic.AwaitDrain(ctx, env, obs, s); err != nil || !waiting.Done {
		return waiting, err
	}
	if s == env.Green {
		if tried, err := keepfailed.FromGroup(ctx, env, g, false); tried {
			return step.Again, err
		}
	}
	if err := empty(ctx, env, s, g); err != nil {
		return step.Again, err
	}
	if s.Emptied, s.Progressed = env.Now(), env.Now(); len(g.Instances) == 0 {
		return step.Again, nil
	}
	return env.Wait(obs, time.Time{}, "waiting for %s and its instances to go", g.Name), nil
}

// empty scales a drained group to zero, and lifts whatever would keep
// instances alive in it or bring new ones.
func empty(ctx context.Context, env *step.Env, s *state.Side, g *cloud.Group) error {
	teardown := env.Cloud.Teardown
	zero := cloud.GroupChange{Min: new(0), Desired: new(0), Max: new(0)}
	if g.Guards.DeletionProtection == cloud.PreventAllDeletion {
		zero.DeletionProtection = new("")
	}
	protected, schedule := clearable(s, g), env.Schedule
	if s != env.Blue || env.SourceGroup == "" { // no schedule of its own has been read
		var err error
		if schedule, err = env.Cloud.Fittings.Schedule(ctx, g.Name); err != nil && !observe.IsRefusal(err) {
			return err
		}
	}
	var hooks []cloud.Fitting
	if len(observe.InstancesIn(g, cloud.PendingWait)) > 0 && len(s.TargetGroups) > 0 {
		var err error
		if hooks, err = env.Cloud.Fittings.Read(ctx, cloud.Owner{Group: g.Name}, cloud.Hooks); err != nil &&
			!observe.IsRefusal(err) {
			return err
		}
	}
	for _, chore := range []struct {
		needed  bool
		message string
		call    func(context.Context) error
	}{
		{len(schedule) > 0, "stopped the schedule of " + g.Name, func(ctx context.Context) error {
			return env.Cloud.Fittings.Suspend(ctx, g.Name, []string{capacity.ScheduledActions})
		}},
		{g.WarmPool, "deleted the warm pool of " + g.Name, func(ctx context.Context) error { return teardown.DeleteWarmPool(ctx, g.Name) }},
		{true, "scaled " + g.Name + " to zero", func(ctx context.Context) error { return env.Cloud.Groups.Update(ctx, g.Name, zero) }},
		{len(protected) > 0, "cleared scale-in protection in " + g.Name, func(ctx context.Context) error { return teardown.Protect(ctx, g.Name, protected, false) }},
		{slices.Contains(g.Suspended, "Terminate"), "resumed Terminate in " + g.Name, func(ctx context.Context) error { return teardown.ResumeTermination(ctx, g.Name) }},
		// An instance that waits for a launch hook has never been registered. A
		// worker may already be working, so its hooks are left to run.
		{len(hooks) > 0, "abandoned the launches that wait for a hook of " + g.Name,
			func(ctx context.Context) error { return teardown.DeleteLaunchHooks(ctx, g.Name) }},
	} {
		if chore.needed {
			if err := observe.IgnoreNotFound(env.Write(ctx, chore.message, chore.call)); err != nil {
				return err
			}
		}
	}
	return nil
}

// AwaitRemoval is finishRemoval with the cheaper look that is enough for it.
func AwaitRemoval(ctx context.Context, env *step.Env, s *state.Side) (step.Progress, error) {
	obs, err := env.ObserveBriefly(ctx)
	if err != nil {
		return step.Again, err
	}
	return finishRemoval(ctx, env, obs, s)
}

// finishRemoval deletes an emptied group and waits until AWS no longer lists it.
func finishRemoval(ctx context.Context, env *step.Env, obs *observe.Observation, s *state.Side) (step.Progress, error) {
	g := obs.Group(s)
	if s.Progressed.IsZero() {
		s.Progressed = env.Now()
	}
	if g == nil && s.DeleteAccepted && !env.IsGone(obs, s) {
		if err := confirmDeletion(ctx, env, s); err != nil {
			return step.Again, err
		}
	}
	switch {
	case env.IsGone(obs, s):
		s.Gone = true
		env.Show(obs, time.Time{}, "%s is gone", s.Name)
		return step.Done, nil
	case g == nil:
		return env.Wait(obs, time.Time{}, "making sure that %s is gone", s.Name), nil
	case g.Deleting:
		s.DeleteAccepted = true
	case s.DeleteAccepted:
	case env.Propagated(s.Emptied) && obstructed(s, g):
		s.Emptied = time.Time{} // something undid our work; start over, routing check included
		return step.Again, nil
	case len(g.Instances) == 0 && (g.Pooled == 0 || !poolIsEmptying(env, s, g)):
		err := env.Write(ctx, "deleting "+g.Name, func(ctx context.Context) error {
			return env.Cloud.Teardown.Delete(ctx, g.Name)
		})
		if observe.IgnoreNotFound(err) == nil {
			s.DeleteAccepted, s.Progressed = true, env.Now()
			return step.Again, nil
		}
		if !errors.Is(err, cloud.ErrBusy) {
			return step.Again, err
		}
	}
	return awaitInstances(env, obs, s, g)
}

// confirmDeletion repeats the delete of a group so young that a read may lack it anyway. A write is never stale.
func confirmDeletion(ctx context.Context, env *step.Env, s *state.Side) error {
	err := env.Write(ctx, "still deleting "+s.Name, func(ctx context.Context) error {
		return env.Cloud.Teardown.Delete(ctx, s.Name)
	})
	s.Gone = errors.Is(err, cloud.ErrNotFound)
	if s.Gone || errors.Is(err, cloud.ErrBusy) || observe.IsRefusal(err) {
		return nil
	}
	return err
}

func awaitInstances(env *step.Env, obs *observe.Observation, s *state.Side, g *cloud.Group) (step.Progress, error) {
	if stuck := slices.Concat(observe.InstancesIn(g, cloud.Standby),
		observe.InstancesIn(g, cloud.TerminatingRetained)); len(stuck) > 0 &&
		!s.DeleteAccepted {
		return step.Again, orchestrator.AskPerson(
			fmt.Errorf("%s cannot be deleted while someone keeps %s in standby or retained", g.Name,
				strings.Join(stuck, " and ")),
			orchestrator.Advice{
				To:      "end each such instance",
				Command: "aws ec2 terminate-instances --instance-ids " + strings.Join(stuck, " "),
			},
			orchestrator.Advice{To: "then go on", Command: "cutover resume " + env.Spec.Service},
		)
	}
	if working := Working(s, g); len(working) > 0 && !s.DeleteAccepted {
		return awaitJobs(env, obs, s, working)
	}
	// AWS ends a hook's wait by itself, within longestHook.
	hooked := len(observe.InstancesIn(g, cloud.TerminatingWait))+len(observe.InstancesIn(g, cloud.PendingWait)) > 0
	if hooked || poolIsEmptying(env, s, g) {
		if env.Now().Sub(s.Progressed) > removalPatience/2 {
			s.Progressed = env.Now()
		}
		waiting := env.Wait(obs, time.Time{}, "waiting for the lifecycle hooks of %s", g.Name)
		if !hooked {
			env.Show(
				obs,
				time.Time{},
				"waiting for the warm pool of %s to go, which may wait for lifecycle hooks",
				g.Name,
			)
		}
		// Hooks can take hours, so polling slows down after the first minutes.
		if !s.Emptied.IsZero() && env.Now().Sub(s.Emptied) > 5*time.Minute {
			waiting.After = 30 * time.Second
		}
		return waiting, nil
	}
	if env.Passed(state.Later(env.WaitingSince(s.Progressed), env.Run.Release.TakenOver).Add(removalPatience)) {
		return step.Again, orchestrator.AskPerson(
			fmt.Errorf("%s is still there after %s, with %d instances: look at its activity history",
				g.Name, removalPatience, len(g.Instances)),
		)
	}
	return env.Wait(obs, time.Time{}, "waiting for %s and its instances to go", g.Name), nil
}

// poolIsEmptying stands for hooks that cannot be seen: a group does not list its warm pool's instances.
func poolIsEmptying(env *step.Env, s *state.Side, g *cloud.Group) bool {
	since := env.WaitingSince(state.Later(s.Emptied, env.Run.Release.Started))
	return g.PoolDeleting && !env.Passed(since.Add(longestHook))
}

func obstructed(s *state.Side, g *cloud.Group) bool {
	return g.Max > 0 || g.WarmPool || len(clearable(s, g)) > 0 || slices.Contains(g.Suspended, "Terminate")
}
