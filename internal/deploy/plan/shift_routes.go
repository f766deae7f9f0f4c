package plan

import (
	"fmt"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
)

// This file chooses the listener rules that a shift moves, and refuses those that it cannot.

func (p *planner) chooseRoutes(seen []cloud.Route) {
	s := p.State.Shift
	for _, tg := range p.TargetGroups {
		if tg.Cookie == "app_cookie" {
			p.Refuse("target group %s has stickiness by an application's cookie, which does not work with weights: "+
				"use the load balancer's cookie, or %s", tg.Name, canaryInstead)
		}
	}
	for _, now := range seen {
		if len(s.PairsIn(now.Weights)) == 0 {
			p.noteGreensOwnRule(now)
			continue
		}
		p.checkRule(now)
		rt := state.Route{Rule: now.Rule, Weights: now.Weights, Sticky: now.Sticky}
		p.checkSharesFit(rt)
		if s.Header != "" {
			rt.TestPriority = p.priorityBefore(now, seen)
		}
		s.Routes = append(s.Routes, rt)
	}
	if !slices.ContainsFunc(s.Routes, func(rt state.Route) bool { return state.AnyWeight(rt.Weights, s.Blues()) }) {
		p.Refuse("no rule gives %s any traffic, so there is none to shift: check the weights",
			describe.TargetGroups(s.Blues()))
	}
	if sticky := s.Sticky(); sticky > 0 {
		p.Warn(
			"clients stick to a target group for %s. Only new ones follow the weights, and a group is drained only that long after traffic has left it, in a rollback too",
			sticky,
		)
	}
}

// noteGreensOwnRule is for a rule that names none of blue's target groups.
func (p *planner) noteGreensOwnRule(rule cloud.Route) {
	s := p.State.Shift
	for _, green := range s.Greens() {
		if state.WeightOf(rule.Weights, green) > 0 {
			s.Others = sets.InOrder(append(s.Others, rule.ID))
			p.Warn("%s forwards to %s alone, so green gets its requests from the start, "+
				"and it moves with the others next time", describe.Rule(rule.Rule), describe.TargetGroupName(green))
		}
	}
}

func (p *planner) checkRule(rule cloud.Route) {
	s, name := p.State.Shift, describe.Rule(rule.Rule)
	for _, green := range s.Greens() {
		if weight := state.WeightOf(rule.Weights, green); weight > 0 {
			p.Refuse("%s already gives %s a weight of %d: set it to 0", name, describe.TargetGroupName(green), weight)
		}
	}
	if needed := len(s.WeightsAt(state.Route{Weights: rule.Weights}, 0)); needed > cloud.MostTargetGroups {
		p.Refuse("%s would have %d target groups with green's, and a rule may have %d: take some out, or %s",
			name, needed, cloud.MostTargetGroups, canaryInstead)
	}
	for _, pair := range s.PairsIn(rule.Weights) {
		sticks := func(tg cloud.TargetGroup) bool { return pair.Has(tg.ARN) && tg.Cookie == "lb_cookie" }
		if rule.Sticky == 0 && slices.ContainsFunc(p.TargetGroups, sticks) {
			p.Refuse("clients stick to the targets of %s, and AWS then allows weights in %s only if they stick to "+
				"target groups too: turn that on in the rule, or %s",
				describe.TargetGroupName(pair.Blue), name, canaryInstead)
		}
	}
}

// mostOfABalancer is AWS's quota of target groups for one Application Load Balancer, which cannot be raised.
const mostOfABalancer = 100

func (p *planner) checkBalancerHasRoom(balancer string, rules []cloud.Route) {
	var named, added []string
	for _, rule := range rules {
		for _, w := range rule.Weights {
			named = append(named, w.TargetGroup)
		}
	}
	for _, pair := range p.State.Shift.Pairs() {
		if pair.Balancer == balancer && !slices.Contains(named, pair.Green) {
			added = append(added, pair.Green)
		}
	}
	if needed := len(sets.Union(named, added)); len(added) > 0 && needed > mostOfABalancer {
		p.Refuse("the load balancer would have %d target groups with %s, and AWS allows %d: take some out, or %s",
			needed, describe.TargetGroups(added), mostOfABalancer, canaryInstead)
	}
}

// checkSharesFit refuses a share that whole weights would miss by more than a point.
func (p *planner) checkSharesFit(rt state.Route) {
	s := p.State.Shift
	for _, share := range p.Spec.Shift {
		weights := s.WeightsAt(rt, share)
		for _, pair := range s.PairsIn(rt.Weights) {
			green := state.WeightOf(weights, pair.Green)
			whole := green + state.WeightOf(weights, pair.Blue)
			if whole > 0 && (green == 0 || max(100*green-share*whole, share*whole-100*green) > whole) {
				p.Refuse("%s has the weights %s, of which %d%% of blue's is no whole number up to %d: "+
					"choose other percentages",
					describe.Rule(rt.Rule), describe.Weights(rt.Weights), share, cloud.MostWeight)
			}
		}
	}
}

// priorityBefore is a free one between a rule and the one before it. Any
// earlier would let testers past rules that guard a path.
func (p *planner) priorityBefore(rule cloud.Route, seen []cloud.Route) int {
	before := 0
	for _, other := range seen {
		if other.Listener == rule.Listener && (rule.Priority == 0 || other.Priority < rule.Priority) {
			before = max(before, other.Priority)
		}
	}
	const lastPriority = 50000
	var why string
	switch {
	case rule.HasSecret:
		why = "it signs users in with OIDC, whose secret cannot be copied"
	case rule.Values >= cloud.MostValues:
		why = fmt.Sprintf("its conditions already have %d values", cloud.MostValues)
	case before+1 == rule.Priority, before == lastPriority:
		why = "no priority is free just before it; number the rules with gaps"
	}
	if why != "" {
		p.Refuse("--test-header cannot have a copy of %s: %s", describe.Rule(rule.Rule), why)
	}
	return before + 1
}
