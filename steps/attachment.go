package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

const (
	// deregistrationLag is how long requests may still reach a target after
	// its detach. It matters only when the drain is shorter.
	deregistrationLag = 10 * time.Second
	// drainSlack is how far past its deregistration delay a drain may run.
	drainSlack = 10 * time.Minute
	// attachEvery paces an attach that has not taken effect.
	attachEvery = 2 * time.Second
)

// detach makes one call for each target group, since AWS refuses a whole batch
// when one of them is already detached.
func (r *release) detach(ctx context.Context, v *view, s *side) error {
	s.LeftServing = s.LeftServing || len(s.TargetGroups) > 0 && v.serves(v.group(s), s.TargetGroups)
	s.DetachTried, s.AttachTried, s.Reattached = r.now(), time.Time{}, false
	for _, arn := range s.TargetGroups {
		err := r.write(ctx, fmt.Sprintf("detached %s from %s", s.Name, describeTargetGroup(arn)), func(ctx context.Context) error {
			return r.cloud.Routing.Detach(ctx, s.Name, arn)
		})
		if ignoreNotFound(err) != nil {
			s.DetachTried = r.now()
			return err
		}
	}
	s.DetachTried, s.Detached = r.now(), r.now()
	return nil
}

// attach reports whether the group is attached again. AWS may refuse or ignore
// the call while the group is still draining, so it is repeated until it
// shows. The refusal, if any, is ready to be appended to a sentence.
func (r *release) attach(ctx context.Context, s *side) (attached bool, refusal string, err error) {
	// The first try does not read: a stale "attached" would waste the time.
	missing := s.TargetGroups
	if !s.AttachTried.IsZero() && len(missing) > 0 {
		r.calls++
		states, err := r.cloud.Routing.Attachments(ctx, s.Name)
		if err != nil {
			return false, "", err
		}
		missing = slices.DeleteFunc(slices.Clone(missing), func(arn string) bool { return states[arn] == cloud.Attached })
	}
	s.Detached = time.Time{}
	if len(missing) == 0 || s.Reattached && r.now().Sub(s.AttachTried) < attachEvery {
		return len(missing) == 0, "", nil
	}
	s.Grown = r.now()
	for _, arn := range missing {
		err := r.write(ctx, fmt.Sprintf("attaching %s to %s again", s.Name, describeTargetGroup(arn)), func(ctx context.Context) error {
			return r.cloud.Routing.Attach(ctx, s.Name, arn)
		})
		if refused(err) || errors.Is(err, cloud.ErrBusy) {
			refusal = fmt.Sprintf(" (%v)", err)
		} else if err != nil {
			return false, "", err
		}
	}
	if refusal == "" && !s.Reattached {
		s.Reattached = true
		r.clearDeadline() // its time to become healthy starts now
	}
	s.AttachTried = r.now()
	return false, refusal, nil
}

// awaitDrain is done once no request can be on the detached group, or reach it.
func (r *release) awaitDrain(ctx context.Context, v *view, s *side) (progress, error) {
	g := v.group(s)
	if len(s.TargetGroups) == 0 || r.gone(v, s) {
		return done, nil
	}
	registered := g == nil || v.count(g, s.TargetGroups, isRegistered) > 0
	routable := v.count(g, s.TargetGroups, isRoutable) > 0
	listed := g != nil && slices.ContainsFunc(g.TargetGroups, func(arn string) bool { return slices.Contains(s.TargetGroups, arn) })
	if listed && (!registered || routable && r.shown(s.Detached)) {
		// A group may stay listed while it is being detached; only this call tells.
		r.calls++
		states, err := r.cloud.Routing.Attachments(ctx, s.Name)
		if err != nil {
			return again, ignoreNotFound(err)
		}
		if slices.ContainsFunc(s.TargetGroups, func(arn string) bool { return states[arn] == cloud.Attached }) {
			if r.shown(s.Detached) {
				s.Detached = time.Time{} // someone attached it again
				return again, nil
			}
			registered = true
		}
	}
	quiet := later(s.Detached.Add(r.routingLag(s)), s.Grown.Add(staleFor))
	if s.Dropped {
		quiet = later(quiet, s.Detached.Add(r.longestDrain(s))) // targets that no rule names show no drain
	}
	if !registered && r.passed(quiet) {
		return done, nil
	}
	drain := r.longestDrain(s)
	if r.passed(r.from(s.Detached).Add(drain + drainSlack)) {
		return again, orchestrator.AskPerson(fmt.Errorf(
			"%s still has registered targets long after its detach and the deregistration delay of %s: deregister them", s.Name, drain))
	}
	if registered {
		return r.wait(v, s.Detached.Add(drain), "%s is draining", s.Name), nil
	}
	return r.wait(v, quiet, "waiting for the last requests to %s", s.Name), nil
}

// routingLag is the whole of --settle behind an NLB, which can take minutes.
func (r *release) routingLag(s *side) time.Duration {
	if slices.ContainsFunc(s.TargetGroups, func(arn string) bool { return r.targetGroup(arn).Network }) {
		return r.spec.Settle
	}
	return min(r.spec.Settle, deregistrationLag)
}
