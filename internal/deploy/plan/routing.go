package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
)

// checkRouting refuses a release that would end with the traffic elsewhere.
func (p *planner) checkRouting(ctx context.Context) error {
	routed, err := p.ReadRouting(ctx, p.Cloud, state.TargetGroupsOf(p.TargetGroups))
	// Other people's targets may have a weight on purpose.
	isTheirs := func() bool {
		ours := slices.ContainsFunc(p.Owned, func(g *cloud.Group) bool {
			return slices.Contains(g.TargetGroups, routed.Partner)
		})
		return !ours && p.Observed.ReadTargets(ctx, p.Cloud.Routing, routed.Partner) == nil &&
			p.Observed.CountAll(routed.Partner, observe.IsHealthy) > 0
	}
	switch {
	case observe.IsRefusal(err):
		p.standingWarnings = append(p.standingWarnings,
			fmt.Sprintf("whether the rules send it the traffic was not checked: %v", err))
	case err != nil:
		return err
	case routed == observe.Routing{}:
	case p.JustShifted(p.Now) && !p.Record.Release.Unfinished():
		return observe.ErrRulesBehind
	case routed.None != "":
		p.Refuse(
			"%s, so green would serve nothing: correct the weights, or give the target group that has them with --target-groups",
			routed.None,
		)
	case isTheirs():
		p.standingWarnings = append(p.standingWarnings, routed.Astray)
	default:
		p.Refuse("%s. Set the weight of %s to 0 first", routed.Astray, describe.TargetGroupName(routed.Partner))
	}
	return nil
}
