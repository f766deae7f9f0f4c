package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// This file writes a shift's weights, and reads them back.

// routesEvery paces the reading of rules while nothing depends on it.
const routesEvery = 10 * time.Second

// setShare writes the rules that do not have the share yet. They cannot change at once.
func (r *release) setShare(ctx context.Context, share int) error {
	s := r.Shift
	changes := !s.Joined || s.Share != share
	if changes || s.Written < len(s.Routes) {
		if err := r.lookBeforeWriting(ctx); err != nil {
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
		s.Began, s.Reached, r.Watch = r.now(), true, watch{Broken: true}
	}
	for ; s.Written < len(s.Routes); s.Written++ {
		rt := s.Routes[s.Written]
		weights := s.weightsAt(rt, share)
		s.At, s.Confirmed = r.now(), false
		err := r.write(ctx, fmt.Sprintf("set %s to %s", describeRule(rt.Rule), describeWeights(weights)), func(ctx context.Context) error {
			return r.cloud.Listeners.SetWeights(ctx, rt.Rule, weights)
		})
		// A rule that is gone is for the next read to find.
		if s.At = r.now(); ignoreNotFound(r.tooSoon(s.MakeTried, err)) != nil {
			return r.tooSoon(s.MakeTried, err)
		}
		r.Blue.Dropped, r.Green.Dropped = false, false
		if s.Written == len(s.Routes)-1 && !s.Began.IsZero() {
			r.run.Announce(orchestrator.Event{Type: orchestrator.EventShare, Share: &share, Group: r.Green.Name,
				Message: fmt.Sprintf("%s has %d%% of the traffic of %s", r.Green.Name, share, r.spec.Service)})
		}
	}
	return nil
}

// lookBeforeWriting keeps new weights from wiping out someone else's change unseen.
func (r *release) lookBeforeWriting(ctx context.Context) error {
	s, release := r.Shift, r.run.Release
	if justPlanned := r.now().Sub(release.Started) < 5*time.Second; !s.Joined && justPlanned {
		return nil
	}
	change, err := r.readRoutes(ctx, true)
	switch {
	case change != "" && (release.Undoing || release.Step >= release.Plan.NoReturn):
		r.run.Notice(change + "; keeping what concerns other target groups")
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

// awaitShare is done once the rules read back with the share. Whatever someone
// else has changed in them is taken in, and the share is set on top of it.
func (r *release) awaitShare(ctx context.Context, v *view, share int) (progress, error) {
	if r.Shift == nil || !r.Shift.Joined {
		return done, nil
	}
	err := r.setShare(ctx, share)
	var change string
	if err == nil {
		change, err = r.readRoutes(ctx, share == 100)
	}
	if change != "" {
		r.run.Notice(change + "; setting the weights again")
	}
	if err != nil || r.Shift.Confirmed {
		return progress{Done: err == nil}, err
	}
	v.shares = r.Shift.shares()
	return r.wait(v, time.Time{}, "waiting for AWS to show the new weights"), nil
}

// holdWeights is for the steps before the point of no return, which give way
// to whoever else is changing the rules.
func (r *release) holdWeights(ctx context.Context) error {
	if r.Shift == nil || !r.Shift.Joined {
		return nil
	}
	if err := r.setShare(ctx, r.Shift.Share); err != nil {
		return err
	}
	// Targets turn unused when someone takes them out of the rules.
	change, err := r.readRoutes(ctx, r.LowReads > 0)
	if change != "" {
		return givingWay(change)
	}
	return err
}

// checkWeightsAgain goes before anything final past the point of no return.
func (r *release) checkWeightsAgain(ctx context.Context, v *view) (progress, error) {
	if r.Shift == nil {
		return done, nil
	}
	if waiting := r.awaitLateWrite(v); !waiting.Done {
		return waiting, nil
	}
	return r.awaitShare(ctx, v, 100)
}

// readRoutes confirms the share, or describes what someone else has changed.
func (r *release) readRoutes(ctx context.Context, urgent bool) (change string, err error) {
	s := r.Shift
	if !r.run.Due("routes", routesEvery) && s.Confirmed && !urgent {
		return "", nil
	}
	if !s.Confirmed {
		r.calls += 2
	}
	seen, err := r.cloud.Listeners.Routes(ctx, s.Balancer)
	if err != nil {
		return "", err
	}
	var changes []string
	current := true
	for _, now := range seen {
		i := slices.IndexFunc(s.Routes, func(rt route) bool { return rt.ID == now.ID })
		ours := weightOf(now.Weights, s.Blue)+weightOf(now.Weights, s.Green) > 0
		switch {
		case i < 0 && (!ours || s.isTestRule(now) || slices.Contains(s.Others, now.ID)):
		case i >= 0 && r.hasShare(now, s.Routes[i], s.Share):
		case i >= 0 && r.mayBeOurs(now, s.Routes[i]):
			current = false
			if r.shown(s.At) {
				s.Written = 0 // an earlier holder's write has landed on ours
			}
		default:
			changes = append(changes, fmt.Sprintf("%s to %s", describeRule(now.Rule), describeWeights(now.Weights)))
			r.adopt(i, now)
		}
	}
	s.Routes = slices.DeleteFunc(s.Routes, func(rt route) bool {
		deleted := !slices.ContainsFunc(seen, func(now cloud.Route) bool { return now.ID == rt.ID })
		if deleted {
			changes = append(changes, describeRule(rt.Rule)+", which is gone")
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
		r.noteUnrouted()
	}
	return "", nil
}

func (r *release) hasShare(now cloud.Route, rt route, share int) bool {
	s := r.Shift
	listed := (r.Green.Dropped || lists(now.Weights, s.Green)) && (r.Blue.Dropped || lists(now.Weights, s.Blue))
	return sameShares(now.Weights, s.weightsAt(rt, share)) && (listed || !s.Joined)
}

// mayBeOurs tells a stale read, or an earlier holder's late write, from a change by someone else.
func (r *release) mayBeOurs(now cloud.Route, rt route) bool {
	s := r.Shift
	unsettled := !r.shown(s.At) || s.Joined && s.Written < len(s.Routes) || !r.shown(r.run.Release.TakenOver.Add(lateBy+routesEvery))
	return unsettled && slices.ContainsFunc(append([]int{s.Share}, s.Past...), func(share int) bool { return sameShares(now.Weights, s.weightsAt(rt, share)) })
}

// adopt makes someone else's change the rule's own weights, so that a rollback keeps it.
func (r *release) adopt(i int, now cloud.Route) {
	s := r.Shift
	if i < 0 {
		i, s.Routes = len(s.Routes), append(s.Routes, route{Rule: now.Rule})
	}
	rt := &s.Routes[i]
	weights := s.folded(now.Weights)
	if !lists(rt.Weights, s.Green) {
		weights = withoutTargetGroup(weights, s.Green)
	}
	if !lists(now.Weights, s.Blue) && !lists(now.Weights, s.Green) {
		weights = nil // it has gone elsewhere, and is no longer ours to set
	}
	rt.Weights, rt.Sticky = weights, now.Sticky
	if weightOf(now.Weights, s.Green) > 0 {
		s.Reached, r.Watch = true, watch{Broken: true}
	}
}

// noteUnrouted starts the wait for the group that the weights have just left.
func (r *release) noteUnrouted() {
	s := r.Shift
	left := r.Blue
	if s.Share == 0 && s.Reached {
		left = r.Green
	} else if s.Share < 100 {
		return
	}
	left.Balancer, left.Unrouted, left.IdleAt = s.Balancer, r.now(), r.now().Add(r.spec.Settle+s.sticky())
}

// rejoinBlue lets blue be checked again, if it was taken out of a sticky rule.
func (r *release) rejoinBlue(ctx context.Context) error {
	if r.Shift == nil || !r.Blue.Dropped {
		return nil
	}
	r.Shift.Written, r.Shift.Rejoined = 0, r.now()
	return r.setShare(ctx, r.Shift.Share)
}
