package traffic

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/orchestrator"
)

// RestoreWeights puts every rule back as it is without the release.
func RestoreWeights(ctx context.Context, env *step.Env) error {
	s := env.Shift
	for ; s.Restored < len(s.Routes); s.Restored++ {
		rt := s.Routes[s.Restored]
		err := env.Write(
			ctx,
			fmt.Sprintf("put %s back to %s", describe.Rule(rt.Rule), describe.Weights(rt.Weights)),
			func(ctx context.Context) error {
				return env.Cloud.Listeners.SetWeights(ctx, rt.Rule, rt.Weights)
			},
		)
		// It is no fault if AWS refused to change the rule in the first place.
		if untouched := observe.IsRefusal(err) && s.Restored >= s.Written &&
			!s.Reached; observe.IgnoreNotFound(err) != nil &&
			!untouched {
			return err
		}
	}
	return nil
}

// This file writes a shift's weights, and reads them back.

// routesEvery paces the reading of rules while nothing depends on it.
const routesEvery = 10 * time.Second

// setWeight writes the rules that do not have the share yet. They cannot change at once.
func setWeight(ctx context.Context, env *step.Env, share int) error {
	s := env.Shift
	changes := !s.Joined || s.Share != share
	if changes || s.Written < len(s.Routes) {
		if err := lookBeforeWriting(ctx, env); err != nil {
			return err
		}
	}
	if changes {
		if !slices.Contains(s.Past, s.Share) {
			s.Past = append(s.Past, s.Share)
		}
		s.Joined, s.Share, s.Written = true, share, 0
	}
	if share > 0 && s.Began.IsZero() {
		s.Began, s.Reached, env.Watch = env.Now(), true, state.Watch{Broken: true}
	}
	for ; s.Written < len(s.Routes); s.Written++ {
		if err := writeShare(ctx, env, s.Routes[s.Written]); err != nil {
			if env.Run.Release.Undoing && observe.IsRefusal(err) {
				// One rule that cannot be changed must not keep the others on green. Written has them set again later.
				for _, rt := range s.Routes[s.Written+1:] {
					_ = writeShare(ctx, env, rt)
				}
			}
			return err
		}
		env.Blue.Dropped, env.Green.Dropped = false, false
		if s.Written == len(s.Routes)-1 && !s.Began.IsZero() {
			env.Run.Announce(orchestrator.Event{Type: orchestrator.EventShare, Share: &share, Group: env.Green.Name,
				Message: fmt.Sprintf("%s has %d%% of the traffic of %s", env.Green.Name, share, env.Spec.Service)})
		}
	}
	return nil
}

func writeShare(ctx context.Context, env *step.Env, rt state.Route) error {
	s := env.Shift
	weights := s.WeightsAt(rt, s.Share)
	s.At, s.Confirmed = env.Now(), false
	message := fmt.Sprintf("set %s to %s", describe.Rule(rt.Rule), describe.Weights(weights))
	err := env.Write(ctx, message, func(ctx context.Context) error {
		return env.Cloud.Listeners.SetWeights(ctx, rt.Rule, weights)
	})
	s.At = env.Now()
	// A rule that is gone is for the next read to find.
	return observe.IgnoreNotFound(env.RetryIfNotPropagated(s.LastMade(), err))
}

// lookBeforeWriting keeps new weights from wiping out someone else's change unseen.
func lookBeforeWriting(ctx context.Context, env *step.Env) error {
	s, release := env.Shift, env.Run.Release
	if justPlanned := env.Now().Sub(release.Started) < 5*time.Second; !s.Joined && justPlanned {
		return nil
	}
	change, err := ReadRoutes(ctx, env, true)
	switch {
	case change != "" && (release.Undoing || release.Step >= release.Plan.NoReturn):
		env.Run.Notice(change + "; keeping what concerns other target groups")
	case change != "":
		return givingWay(change)
	case !release.Undoing: // a rollback does not wait for a read
		return err
	}
	return nil
}

func givingWay(change string) error {
	return orchestrator.Fail("%s. If that was Terraform, give the listener or rule ignore_changes", change)
}

// ReadRoutes confirms the share, or describes what someone else has changed.
func ReadRoutes(ctx context.Context, env *step.Env, urgent bool) (change string, err error) {
	s := env.Shift
	if !env.Run.Due("routes", routesEvery) && s.Confirmed && !urgent {
		return "", nil
	}
	if !s.Confirmed {
		env.Calls += 2 * len(s.Balancers())
	}
	seen, err := observe.ReadRules(ctx, env.Cloud, s.Balancers())
	if err != nil {
		return "", err
	}
	var changes []string
	current := true
	for _, now := range seen {
		i := slices.IndexFunc(s.Routes, func(rt state.Route) bool { return rt.ID == now.ID })
		ours := state.AnyWeight(now.Weights, slices.Concat(s.Blues(), s.Greens()))
		switch {
		case i < 0 && (!ours || s.IsTestRule(now) || slices.Contains(s.Others, now.ID)):
		case i >= 0 && hasShare(env, now, s.Routes[i], s.Share):
		case i >= 0 && mayBeOurs(env, now, s.Routes[i]):
			current = false
			if env.Propagated(s.At) {
				s.Written = 0 // an earlier holder's write has landed on ours
			}
		default:
			changes = append(changes, fmt.Sprintf("%s to %s", describe.Rule(now.Rule), describe.Weights(now.Weights)))
			adopt(env, i, now)
		}
	}
	s.Routes = slices.DeleteFunc(s.Routes, func(rt state.Route) bool {
		deleted := !slices.ContainsFunc(seen, func(now cloud.Route) bool { return now.ID == rt.ID })
		if deleted {
			changes = append(changes, describe.Rule(rt.Rule)+", which is gone")
		}
		return deleted || len(rt.Weights) == 0
	})
	if len(changes) > 0 {
		s.Written, s.Confirmed = 0, false
		return "someone else changed " + strings.Join(changes, " and "), nil
	}
	if s.Written < len(s.Routes) {
		s.Confirmed = false
	} else if current && !s.Confirmed {
		s.Confirmed = true
		noteUnrouted(env)
	}
	return "", nil
}

func hasShare(env *step.Env, now cloud.Route, rt state.Route, share int) bool {
	s := env.Shift
	listed := !slices.ContainsFunc(s.PairsIn(rt.Weights), func(p *state.Pair) bool {
		return !env.Green.Dropped && !state.Forwards(now.Weights, p.Green) ||
			!env.Blue.Dropped && !state.Forwards(now.Weights, p.Blue)
	})
	return state.SameShares(now.Weights, s.WeightsAt(rt, share)) && (listed || !s.Joined)
}

// mayBeOurs tells a stale read, or an earlier holder's late write, from a change by someone else.
func mayBeOurs(env *step.Env, now cloud.Route, rt state.Route) bool {
	s := env.Shift
	unsettled := !env.Propagated(s.At) || s.Joined && s.Written < len(s.Routes) ||
		!env.Propagated(env.Run.Release.TakenOver.Add(step.LateBy+routesEvery))
	return unsettled &&
		slices.ContainsFunc(append([]int{s.Share}, s.Past...), func(share int) bool {
			return state.SameShares(now.Weights, s.WeightsAt(rt, share))
		})
}

// adopt makes someone else's change the rule's own weights, so that a rollback keeps it.
func adopt(env *step.Env, i int, now cloud.Route) {
	s := env.Shift
	if i < 0 {
		i, s.Routes = len(s.Routes), append(s.Routes, state.Route{Rule: now.Rule})
	}
	rt := &s.Routes[i]
	weights := s.Folded(now.Weights)
	for _, green := range s.Greens() {
		if !state.Forwards(rt.Weights, green) {
			weights = state.WithoutTargetGroup(weights, green)
		}
	}
	if !s.NamedIn(now.Weights) {
		weights = nil // it has gone elsewhere, and is no longer ours to set
	}
	rt.Weights, rt.Sticky = weights, now.Sticky
	if state.AnyWeight(now.Weights, s.Greens()) {
		s.Reached, env.Watch = true, state.Watch{Broken: true}
	}
}

// noteUnrouted starts the wait for the group that the weights have just left.
func noteUnrouted(env *step.Env) {
	s := env.Shift
	left, arns := env.Blue, s.Blues()
	if s.Share == 0 && s.Reached {
		left, arns = env.Green, s.Greens()
	} else if s.Share < 100 {
		return
	}
	left.WeightedIn(s.Places(arns))
	left.Unrouted, left.IdleAt = env.Now(), env.Now().Add(env.Spec.Settle+s.Sticky())
}
