package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// planShift finds the second target group and the rules that move, or says why
// weights cannot move this service safely.
func (p *planner) planShift(ctx context.Context) error {
	if len(p.Spec.Shift) == 0 || len(p.Refusals) > 0 && len(p.TargetGroups) == 0 {
		return nil
	}
	if p.Blue == nil {
		p.Note("A first group has no traffic to take over, so --shift applies from the next release on.")
		return nil
	}
	if kept := p.lifeline(); kept != nil {
		p.Warn(
			"%s is down, and --shift would need the place of %s, which is healthy. Green takes the place of %s instead, all at once; `cutover rollback %s` is quicker",
			p.Blue.Name,
			kept.Name,
			p.Blue.Name,
			p.Spec.Service,
		)
		return nil
	}
	const instead = "leave out --shift, and green joins blue's target groups"
	if len(p.TargetGroups) != 1 || len(p.State.Blue.TargetGroups) != 1 {
		return orchestrator.Refuse(
			"--shift moves the weights of one target group, and %s would be in %s: %s",
			p.Plan.Green,
			describe.TargetGroups(p.State.Green.TargetGroups),
			instead,
		)
	}
	blues := p.TargetGroups[0]
	switch {
	case state.IsClassic(blues.ARN):
		return orchestrator.Refuse("--shift needs an ALB, and a Classic Load Balancer has no weights: %s", instead)
	case blues.Network:
		return orchestrator.Refuse(
			"--shift needs an ALB: on an NLB, a weight of 0 closes the connections that are open; %s", instead)
	case !blues.InUse:
		return nil // refused already
	}
	partner, err := p.findPartner(ctx, blues)
	if err != nil {
		return err
	}
	s := state.ShiftOf(state.Pair{Balancer: blues.Balancer, Blue: blues.ARN, Green: partner.ARN})
	s.Header = p.Spec.TestHeader
	if partner.ARN == "" {
		s.Make = state.TargetGroupCopyName(blues.Name)
		s.Green, partner = "new:targetgroup/"+s.Make+"/", blues
	} else {
		p.checkPartner(blues, partner)
		p.TargetGroups, p.State.TargetGroups = append(p.TargetGroups, partner), append(p.State.TargetGroups,
			state.TargetGroupOf(partner))
		if err := p.Observed.ReadTargets(ctx, p.Cloud.Routing, partner.ARN); err != nil {
			return err
		}
	}
	p.State.Shift, p.State.Green.TargetGroups = s, []string{s.Green}
	seen, err := p.Cloud.Listeners.Routes(ctx, s.Balancer)
	if err == nil {
		err = p.checkRulesCaughtUp(seen)
	}
	if err != nil {
		return err
	}
	p.noCognito = !slices.ContainsFunc(seen, func(rule cloud.Route) bool { return rule.Cognito })
	p.chooseRoutes(seen, blues.Cookie+" "+partner.Cookie)
	return nil
}

// checkRulesCaughtUp keeps a release from taking the last one's weights, in a stale read, for the user's.
func (p *planner) checkRulesCaughtUp(seen []cloud.Route) error {
	s, last := p.State.Shift, p.Earlier.Shift
	if p.JustShifted(p.Now) && slices.ContainsFunc(seen, func(now cloud.Route) bool {
		return last.IsTestRule(now) ||
			slices.ContainsFunc(last.Routes, func(rt state.Route) bool { return rt.ID == now.ID }) &&
				(state.WeightOf(now.Weights, s.Green) > 0 || s.Make != "" && state.Forwards(now.Weights, last.Green))
	}) {
		return observe.ErrRulesBehind
	}
	return nil
}

// findPartner returns no ARN if the second target group has yet to be made.
func (p *planner) findPartner(ctx context.Context, blues cloud.TargetGroup) (cloud.TargetGroup, error) {
	if len(p.Spec.TargetGroupPair) > 0 {
		pair, err := p.ReadTargetGroups(ctx, p.Spec.TargetGroupPair, "--target-group-pair")
		if err != nil {
			return cloud.TargetGroup{}, observe.RefusalOf(observe.ReasonsOf(err))
		}
		if i := slices.Index(pair, blues); i >= 0 && len(pair) == 2 {
			p.pair = []string{pair[0].ARN, pair[1].ARN}
			return pair[1-i], nil
		}
		return cloud.TargetGroup{}, orchestrator.Refuse(
			"--target-group-pair must name %s, where %s is, and one other", blues.Name, p.Blue.Name)
	}
	if pair := p.StoredPair(); slices.Contains(pair, blues.ARN) {
		if partner, err := p.Cloud.Routing.TargetGroup(ctx, sets.Without(pair, []string{blues.ARN})[0]); !errors.Is(
			err, cloud.ErrNotFound) {
			return partner, err
		}
	}
	made, original, err := p.OwnCopy(ctx, p.Spec.Service, blues.ARN)
	if err != nil || made.ARN != blues.ARN {
		return made, err
	}
	partner, err := p.Cloud.Routing.TargetGroup(ctx, original)
	if errors.Is(err, cloud.ErrNotFound) {
		err = orchestrator.Refuse(
			"%s was a copy of target group %s, which is gone: name a second with --target-group-pair", blues.Name,
			describe.TargetGroupName(original))
	}
	return partner, err
}

// alternate reports whether two target groups are a service's pair.
func (p *planner) alternate(a, b string) bool {
	names := []string{a, b, describe.TargetGroupName(a), describe.TargetGroupName(b)}
	isPair := func(pair []string) bool { return len(pair) > 0 && sets.Within(pair, names) }
	return state.TargetGroupCopyName(names[2]) == names[3] || isPair(p.Spec.TargetGroupPair) || isPair(p.StoredPair())
}

func (p *planner) checkPartner(blues, partner cloud.TargetGroup) {
	switch {
	case partner.Network || state.IsClassic(partner.ARN) || !partner.TakesInstances:
		p.Refuse("%s cannot alternate with %s: it must be an ALB's, and take instances",
			describe.TargetGroup(partner.ARN), blues.Name)
	case partner.InUse && partner.Balancer != blues.Balancer:
		p.Refuse("target group %s belongs to another load balancer than %s: give one that is free", partner.Name,
			blues.Name)
	case partner.Check != blues.Check || partner.Drain != blues.Drain:
		p.Warn(
			"target group %s has another port, health check or drain than %s, and green gets those: make them alike if that is not meant",
			partner.Name,
			blues.Name,
		)
	}
}

// checkPartnerIsEmpty refuses to move the traffic of targets that are not the service's.
func (p *planner) checkPartnerIsEmpty() error {
	s := p.State.Shift
	if s == nil {
		return nil
	}
	for _, arn := range []string{s.Blue, s.Green} {
		foreign := p.Observed.CountAll(arn, func(t cloud.Target) bool { return t.State != cloud.TargetDraining })
		for _, side := range p.State.Sides() {
			foreign -= p.Observed.Count(p.Observed.Group(side), []string{arn}, func(t cloud.Target) bool {
				return t.State != cloud.TargetDraining
			})
		}
		if foreign > 0 && p.JustEnded(p.Now) {
			return fmt.Errorf(
				"waiting to see whether the other targets in %s are those of a group that has just gone",
				describe.TargetGroup(arn))
		}
		if foreign > 0 {
			p.Refuse(
				"%s has %d targets that are not of %s, and --shift would move their traffic too: take them out, or leave out --shift",
				describe.TargetGroup(arn),
				foreign,
				p.Spec.Service,
			)
		}
	}
	return nil
}

func (p *planner) chooseRoutes(seen []cloud.Route, cookies string) {
	s := p.State.Shift
	if strings.Contains(cookies, "app_cookie") {
		p.Refuse(
			"stickiness by an application's cookie does not work with weights: use the load balancer's cookie, or leave out --shift",
		)
	}
	for _, now := range seen {
		name := describe.Rule(now.Rule)
		switch {
		case !state.Forwards(now.Weights, s.Blue) && state.WeightOf(now.Weights, s.Green) > 0:
			s.Others = append(s.Others, now.ID)
			p.Warn(
				"%s forwards to %s alone, so green gets its requests from the start, and it moves with the others next time",
				name,
				describe.TargetGroupName(s.Green),
			)
			continue
		case !state.Forwards(now.Weights, s.Blue):
			continue
		case state.WeightOf(now.Weights, s.Green) > 0:
			p.Refuse("%s already gives %s a weight of %d: set it to 0", name, describe.TargetGroupName(s.Green),
				state.WeightOf(now.Weights, s.Green))
		case len(now.Weights) >= cloud.MostTargetGroups && !state.Forwards(now.Weights, s.Green):
			p.Refuse("%s already has the %d target groups that a rule may have: take one out", name,
				cloud.MostTargetGroups)
		case strings.Contains(cookies, "lb_cookie") && now.Sticky == 0:
			p.Refuse(
				"clients stick to targets, and AWS then allows weights in %s only if they stick to target groups too: turn that on in the rule",
				name,
			)
		}
		rt := state.Route{Rule: now.Rule, Weights: now.Weights, Sticky: now.Sticky}
		p.checkSharesFit(rt)
		if s.Header != "" {
			rt.TestPriority = p.priorityBefore(now, seen)
		}
		s.Routes = append(s.Routes, rt)
	}
	if !slices.ContainsFunc(s.Routes, func(rt state.Route) bool { return state.WeightOf(rt.Weights, s.Blue) > 0 }) {
		p.Refuse("no rule gives %s any traffic, so there is none to shift: check the weights",
			describe.TargetGroupName(s.Blue))
	}
	if sticky := s.Sticky(); sticky > 0 {
		p.Warn(
			"clients stick to a target group for %s. Only new ones follow the weights, and a group is drained only that long after traffic has left it, in a rollback too",
			sticky,
		)
	}
}

// checkSharesFit refuses a share that whole weights would miss by more than a point.
func (p *planner) checkSharesFit(rt state.Route) {
	s := p.State.Shift
	for _, share := range p.Spec.Shift {
		weights := s.WeightsAt(rt, share)
		green := state.WeightOf(weights, s.Green)
		if whole := green + state.WeightOf(weights, s.Blue); whole > 0 &&
			(green == 0 || max(100*green-share*whole, share*whole-100*green) > whole) {
			p.Refuse(
				"%s has the weights %s, of which %d%% of blue's is no whole number up to %d: choose other percentages",
				describe.Rule(rt.Rule), describe.Weights(rt.Weights), share, cloud.MostWeight)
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
