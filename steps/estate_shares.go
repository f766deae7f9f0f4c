package steps

import (
	"context"
	"fmt"

	"github.com/cutover/cutover/cloud"
)

// readShares finds out which of a service's groups the weights favour, when
// they are in different target groups.
func (p playbook) readShares(ctx context.Context, e *estate) error {
	var arns []string
	for _, g := range e.owned {
		if len(g.TargetGroups) == 1 && !isClassic(g.TargetGroups[0]) {
			arns = union(arns, g.TargetGroups)
		}
	}
	if len(arns) != 2 || e.view.shares != nil {
		return nil
	}
	tg, err := p.cloud.Routing.TargetGroup(ctx, arns[0])
	var seen []cloud.Route
	if err == nil && tg.InUse && !tg.Network {
		seen, err = p.cloud.Listeners.Routes(ctx, tg.Balancer)
	}
	first, second, together := 0, 0, false
	for _, now := range seen {
		if lists(now.Weights, arns[0]) && lists(now.Weights, arns[1]) {
			first, second, together = first+weightOf(now.Weights, arns[0]), second+weightOf(now.Weights, arns[1]), true
		}
	}
	if together && first+second > 0 {
		share := (100*first + first + second - 1) / (first + second) // never 0 for a weight that is not
		e.view.shares = map[string]int{arns[0]: share, arns[1]: max(100-share, min(second, 1))}
		e.balancers = map[string]string{arns[0]: tg.Balancer, arns[1]: tg.Balancer}
	}
	if refused(err) {
		return nil
	}
	return err
}

// unweighted reports whether the group is known to get no request, healthy or not.
func (v *view) unweighted(g *cloud.Group) bool {
	if len(g.TargetGroups) != 1 {
		return false
	}
	share, known := v.shares[g.TargetGroups[0]]
	return known && share == 0
}

// whyNoTraffic says so if every rule that names the target group gives it a
// weight of 0. It is "" when the rules cannot be read.
func (p playbook) whyNoTraffic(ctx context.Context, tg cloud.TargetGroup) (why string) {
	if !tg.InUse || tg.Network || isClassic(tg.ARN) {
		return ""
	}
	if p.clock != nil {
		var cancel context.CancelFunc
		ctx, cancel = p.clock.WithTimeout(ctx, checkWithin)
		defer cancel()
	}
	seen, _ := p.cloud.Listeners.Routes(ctx, tg.Balancer)
	for _, now := range seen {
		if weightOf(now.Weights, tg.ARN) > 0 {
			return ""
		}
		if lists(now.Weights, tg.ARN) {
			why = fmt.Sprintf("target group %s gets no traffic: %s has the weights %s", tg.Name, describeRule(now.Rule), describeWeights(now.Weights))
		}
	}
	return why
}
