package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
)

func (p *planner) choosePlacement(ctx context.Context) error {
	asked, blues := p.Spec.TargetGroups, []string(nil)
	p.State.Subnets = slices.Compact(slices.Sorted(slices.Values(p.Spec.Subnets)))
	if p.Blue == nil && len(asked) == 0 {
		for pair := range slices.Chunk(p.Spec.TargetGroupPair, 2) {
			asked = append(asked, pair[0])
		}
	}
	if p.Blue != nil {
		blues = p.State.Blue.TargetGroups
		if len(asked) == 0 {
			asked = blues
		}
		if len(p.State.Subnets) == 0 {
			p.State.Subnets = p.Blue.Subnets
		}
	}
	var err error
	p.TargetGroups, err = p.ReadTargetGroups(ctx, asked, "--target-groups")
	if err == nil {
		if blues, err = p.followPairs(ctx, blues); err != nil {
			return err
		}
	}
	p.State.Green = &state.Side{TargetGroups: observe.ARNsOf(p.TargetGroups)}
	if err == nil && !sets.Within(blues, p.State.Green.TargetGroups) {
		p.Refuse("%s is in %s, and --target-groups would leave one of them empty: list them all, or detach %s first",
			p.Blue.Name, describe.TargetGroups(blues), p.Blue.Name)
	}
	return cmp.Or(p.checkTargetGroups(ctx), err)
}

// followPairs takes a target group that was asked for to mean whichever of its pair has the traffic,
// since a repeated command names the same one each time. It returns those of blue's that green must be in.
func (p *planner) followPairs(ctx context.Context, blues []string) (needed []string, _ error) {
	for _, arn := range blues {
		i := slices.IndexFunc(p.TargetGroups, func(tg cloud.TargetGroup) bool {
			return !slices.Contains(blues, tg.ARN) && p.alternate(tg.ARN, arn)
		})
		if i < 0 || slices.Contains(observe.ARNsOf(p.TargetGroups), arn) {
			needed = append(needed, arn)
			continue
		}
		own, err := p.ReadTargetGroups(ctx, []string{arn}, "--target-groups")
		if err != nil {
			return nil, err
		}
		routed, err := p.ReadRouting(ctx, p.Cloud, state.TargetGroupsOf(own))
		switch {
		case err != nil && !observe.IsRefusal(err):
			return nil, err
		case routed.None != "" && p.JustShifted(p.Now):
			return nil, observe.ErrRulesBehind
		case own[0].InUse && routed.None == "":
			p.TargetGroups[i], needed = own[0], append(needed, arn)
		default: // the traffic is in the one that was named
			p.State.TargetGroups = append(p.State.TargetGroups, state.TargetGroupOf(own[0]))
		}
	}
	return needed, nil
}

// checkTargetGroups refuses those in which green could not serve, and stores them.
func (p *planner) checkTargetGroups(ctx context.Context) error {
	if err := p.checkRouting(ctx); err != nil {
		return err
	}
	for _, tg := range p.TargetGroups {
		switch {
		case !tg.TakesInstances:
			p.Refuse("target group %s does not take instances: use one whose target type is instance", tg.Name)
		case !tg.InUse && p.Observed.CountAll(tg.ARN, observe.IsHealthy) == 0:
			p.Refuse(
				"no listener forwards to target group %s, so AWS runs no health check in it: add a listener or rule that names it, or detach it",
				tg.Name,
			)
		}
		p.State.TargetGroups = append(p.State.TargetGroups, state.TargetGroupOf(tg))
	}
	return nil
}
