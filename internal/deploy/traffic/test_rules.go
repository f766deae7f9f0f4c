package traffic

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/step"
)

// FindTestRules adds those whose creation was never answered.
func FindTestRules(ctx context.Context, env *step.Env) error {
	seen, err := observe.ReadRules(ctx, env.Cloud, env.Shift.Balancers())
	for _, now := range seen {
		if env.Shift.IsTestRule(now) {
			env.Shift.TestRules = sets.Union(env.Shift.TestRules, []string{now.ID})
		}
	}
	return err
}

// RemoveTestRules is both a step and the undo of addTestRules.
func RemoveTestRules(ctx context.Context, env *step.Env) (step.Progress, error) {
	s := env.Shift
	if !s.TestTried.IsZero() &&
		(s.Tested < len(s.Routes) || env.Run.Release.TakenOver.After(s.TestTried.Add(-step.LateBy))) {
		if !env.Settled(s.TestTried) {
			return env.WaitUnobserved("making sure that no rule for testers is left"), nil
		}
		if err := FindTestRules(ctx, env); err != nil {
			return step.Again, err
		}
	}
	for len(s.TestRules) > 0 {
		err := env.Write(ctx, "removed a rule for testers", func(ctx context.Context) error {
			return env.Cloud.Listeners.DeleteRule(ctx, s.TestRules[0])
		})
		// A policy allows this by the rule's tag, so AWS denies it for a rule that is already gone.
		if errors.Is(err, cloud.ErrDenied) {
			if s.TestDenied = cmp.Or(s.TestDenied, env.Now()); !env.Propagated(s.TestDenied) {
				return env.WaitUnobserved("making sure that no rule for testers is left"), nil
			}
			err = unlessGone(ctx, env, s.TestRules[0], err)
		}
		if observe.IgnoreNotFound(err) != nil {
			return step.Again, err
		}
		s.TestDenied = time.Time{}
		s.TestRules, s.Confirmed = s.TestRules[1:], s.Confirmed && s.Share > 0 // at 0, green's wait starts anew
	}
	s.TestTried, s.Tested = time.Time{}, 0
	return step.Done, nil
}

// unlessGone returns the denial if the rule is still there.
func unlessGone(ctx context.Context, env *step.Env, rule string, denial error) error {
	seen, err := observe.ReadRules(ctx, env.Cloud, env.Shift.Balancers())
	if slices.ContainsFunc(seen, func(route cloud.Route) bool { return route.ID == rule }) {
		return denial
	}
	return err
}
