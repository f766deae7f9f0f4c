package steps

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// awaitIdle is done once no request can be routed to a group that weights have
// left. Every response renews a sticky cookie, so a busy client leaves only
// when the target group is out of the rule.
func (r *release) awaitIdle(ctx context.Context, v *view, s *side) (progress, error) {
	if s.Balancer == "" || len(s.TargetGroups) == 0 {
		return done, nil
	}
	if !r.passed(s.IdleAt) {
		return r.wait(v, s.IdleAt, "old routing may still reach %s", s.Name), nil
	}
	arn := s.TargetGroups[0]
	r.calls += 2
	seen, err := r.cloud.Listeners.Routes(ctx, s.Balancer)
	if err != nil {
		return done, ignoreNotFound(err)
	}
	var sticky []cloud.Route
	for _, now := range seen {
		switch own := r.Shift != nil && (s == r.Blue || s == r.Green); {
		case r.Shift != nil && slices.Contains(r.Shift.Others, now.ID):
		case weightOf(now.Weights, arn) > 0 && (own || !r.shown(s.Unrouted)):
			// If someone else has given it one, the step's own reading of the rules will tell.
			return r.wait(v, time.Time{}, "waiting for AWS to show that %s has no weight", s.Name), nil
		case weightOf(now.Weights, arn) > 0:
			return again, orchestrator.AskPerson(fmt.Errorf("%s still sends requests to %s, which is to be deleted: set its weight to 0", describeRule(now.Rule), s.Name))
		case lists(now.Weights, arn) && now.Sticky > 0:
			sticky = append(sticky, now)
		}
	}
	for _, now := range sticky {
		s.Dropped = true
		err := r.write(ctx, fmt.Sprintf("took %s out of %s", describeTargetGroup(arn), describeRule(now.Rule)), func(ctx context.Context) error {
			return r.cloud.Listeners.SetWeights(ctx, now.Rule, withoutTargetGroup(now.Weights, arn))
		})
		if s.IdleAt = r.now().Add(max(r.spec.Settle, time.Second)); err != nil {
			return again, err
		}
	}
	return progress{Done: len(sticky) == 0}, nil
}
