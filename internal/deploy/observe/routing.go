package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
)

// This file finds out whether the rules send the service's requests to the group that is to serve them.

// ErrRulesBehind has a plan made again, since the rules that it read may be stale.
var ErrRulesBehind = errors.New("AWS does not yet show the rules as the last release left them")

// JustEnded reports whether reads may still show the time before the last release's end.
func (svc *ServiceResources) JustEnded(now time.Time) bool {
	return svc.Record.Release != nil && now.Sub(svc.Record.Release.Ended) < state.ConsistencyWindow
}

// JustShifted reports whether reads may still show the last release's weights.
func (svc *ServiceResources) JustShifted(now time.Time) bool {
	return svc.Earlier.Shift != nil && svc.JustEnded(now)
}

// Routing is what is wrong with the weights, in words. It is empty if nothing is.
type Routing struct {
	// None says that the group gets no request at all.
	None string
	// Astray says that some go to the target group that it alternates with, which is partner.
	Astray, Partner string
}

// whyUnrouted is "" unless every rule that names the target group gives it a weight of 0.
func whyUnrouted(routes []cloud.Route, arn string) (why string) {
	for _, now := range routes {
		if state.WeightOf(now.Weights, arn) > 0 {
			return ""
		}
		if state.Forwards(now.Weights, arn) {
			why = fmt.Sprintf("%s gets no traffic: %s has the weights %s", describe.TargetGroup(arn),
				describe.Rule(now.Rule), describe.Weights(now.Weights))
		}
	}
	return why
}

// ReadUnrouted is whyUnrouted for all of a group's target groups. It also returns the rules that it read last.
func ReadUnrouted(
	ctx context.Context,
	c cloud.Cloud,
	targetGroups []state.TargetGroup,
) (why string, routes []cloud.Route, err error) {
	if slices.ContainsFunc(targetGroups, func(tg state.TargetGroup) bool { return tg.Balancer == "" }) {
		return "", nil, nil
	}
	for _, tg := range targetGroups {
		if routes, err = c.Listeners.Routes(ctx, tg.Balancer); err != nil {
			return "", nil, err
		}
		if why = whyUnrouted(routes, tg.ARN); why == "" {
			break
		}
	}
	return why, routes, nil
}

// ReadRouting finds out whether the rules send the service's requests to those target groups.
func (svc *ServiceResources) ReadRouting(
	ctx context.Context,
	c cloud.Cloud,
	targetGroups []state.TargetGroup,
) (Routing, error) {
	none, routes, err := ReadUnrouted(ctx, c, targetGroups)
	if err != nil || none != "" {
		return Routing{None: none}, err
	}
	if len(targetGroups) > 1 {
		if !svc.HasSeveralPairs() {
			return Routing{}, nil
		}
		var balancers []string
		for _, tg := range targetGroups {
			balancers = append(balancers, tg.Balancer)
		}
		if routes, err = ReadRules(ctx, c, balancers); err != nil {
			return Routing{}, err
		}
	}
	for _, tg := range targetGroups {
		if routed := svc.findAstray(routes, tg.ARN); routed.Astray != "" {
			return routed, nil
		}
	}
	return Routing{}, nil
}

// findAstray looks for a rule that sends requests to the target group that own alternates with.
func (svc *ServiceResources) findAstray(routes []cloud.Route, own string) Routing {
	for _, now := range routes {
		moved := svc.Earlier.Shift != nil &&
			slices.ContainsFunc(svc.Earlier.Shift.Routes, func(rt state.Route) bool { return rt.ID == now.ID })
		ours := moved || state.Forwards(now.Weights, own)
		for _, other := range now.Weights {
			if ours && other.Weight > 0 && svc.Alternates(own, other.TargetGroup) {
				astray := fmt.Sprintf("%s sends requests to %s, where the live group is not: it has the weights %s",
					describe.Rule(now.Rule), describe.TargetGroup(other.TargetGroup), describe.Weights(now.Weights))
				return Routing{Astray: astray, Partner: other.TargetGroup}
			}
		}
	}
	return Routing{}
}

// ReadRules reads the rules of some load balancers. One that is gone has none, unless all are gone.
func ReadRules(ctx context.Context, c cloud.Cloud, balancers []string) (rules []cloud.Route, err error) {
	anyExists := false
	for _, balancer := range sets.Without(sets.InOrder(balancers), []string{""}) {
		var seen []cloud.Route
		if seen, err = c.Listeners.Routes(ctx, balancer); IgnoreNotFound(err) != nil {
			return nil, err
		}
		rules, anyExists = append(rules, seen...), anyExists || err == nil
	}
	if anyExists {
		return rules, nil
	}
	return nil, err
}

// Alternates reports whether weighted releases of the service move between two target groups.
func (svc *ServiceResources) Alternates(a, b string) bool {
	nameA, nameB := describe.TargetGroupName(a), describe.TargetGroupName(b)
	copied := state.TargetGroupCopyName(nameA) == nameB || state.TargetGroupCopyName(nameB) == nameA
	last := svc.Earlier.Shift
	hasBoth := func(p *state.Pair) bool { return p.Has(a) && p.Has(b) }
	shifted := last != nil && slices.ContainsFunc(last.Pairs(), hasBoth)
	return a != b && (copied || shifted || PartnerIn(svc.StoredPair(), a) == b)
}

// PartnerIn finds a target group's partner in a list that goes two by two, as --target-group-pair does. It may be "".
func PartnerIn(pairs []string, member string) string {
	for pair := range slices.Chunk(pairs, 2) {
		if i := slices.Index(pair, member); i >= 0 && len(pair) == 2 {
			return pair[1-i]
		}
	}
	return ""
}

// HasSeveralPairs reports whether a release has given more than one of the service's target groups a partner.
func (svc *ServiceResources) HasSeveralPairs() bool {
	halfway := svc.Record.Release.Unfinished() && svc.Earlier.Shift.Several()
	return halfway || svc.Record.Live != nil && svc.Record.Live.SeveralPairs
}

// WhyNotServing says what keeps a live group from serving as it should, or "".
func (account Account) WhyNotServing(
	ctx context.Context,
	svc *ServiceResources,
	g *cloud.Group,
) (why string, unrouted bool, err error) {
	var st state.State
	if err := account.AddTargetGroupsOf(ctx, &st, []*state.Side{{TargetGroups: g.TargetGroups}}); err != nil &&
		!IsRefusal(err) {
		return "", false, err
	}
	routed, err := svc.ReadRouting(ctx, account.Cloud, st.TargetGroups)
	switch {
	case err != nil && !IsRefusal(err):
		return "", false, err
	case routed != Routing{}:
		return routed.None + routed.Astray + ". Correct the weights", routed.None != "", nil
	case !svc.IsWell(g):
		return fmt.Sprintf("%s has %d of %d healthy", g.Name, svc.Observed.Healthy(g, g.TargetGroups),
			g.Desired), false, nil
	}
	return "", false, nil
}
