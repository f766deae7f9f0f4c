package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// planShift finds a partner for each target group and the rules that move, or says why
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
	if !p.checkWeighable() {
		return nil
	}
	if err := p.resolvePairs(ctx); err != nil {
		return err
	}
	var pairs []state.Pair
	for _, blues := range slices.Clone(p.TargetGroups) {
		pair, err := p.pairUp(ctx, blues)
		if err != nil {
			return err
		}
		pairs = append(pairs, pair)
	}
	s := state.ShiftOf(pairs...)
	s.Header, p.Plan.SeveralPairs = p.Spec.TestHeader, s.Several()
	p.State.Shift, p.State.Green.TargetGroups = s, s.Greens()
	var all []cloud.Route
	for _, balancer := range s.Balancers() {
		seen, err := p.Cloud.Listeners.Routes(ctx, balancer)
		if err == nil {
			err = p.checkRulesCaughtUp(seen)
		}
		if err != nil {
			return err
		}
		p.checkBalancerHasRoom(balancer, seen)
		all = append(all, seen...)
	}
	p.noCognito = !slices.ContainsFunc(all, func(rule cloud.Route) bool { return rule.Cognito })
	p.chooseRoutes(all)
	return nil
}

// canaryInstead ends the refusal of a service whose traffic weights cannot move.
const canaryInstead = "give --canary in place of --shift, which tries the new version on a few instances first"

// checkWeighable reports whether weights can move the requests of every one of blue's target groups.
func (p *planner) checkWeighable() bool {
	before, blues := len(p.Refusals), p.State.Blue.TargetGroups
	for _, tg := range p.TargetGroups {
		switch {
		case state.IsClassic(tg.ARN):
			p.Refuse("--shift needs an ALB, and the Classic Load Balancer %s has no weights: %s",
				describe.TargetGroupName(tg.ARN), canaryInstead)
		case tg.Network:
			p.Refuse("--shift needs an ALB, and target group %s is on an NLB, "+
				"where a weight of 0 closes the connections that are open: %s", tg.Name, canaryInstead)
		}
	}
	switch {
	case len(p.TargetGroups) == 0:
		p.Refuse("--shift needs an ALB, and %s has no load balancer: %s", p.Blue.Name, canaryInstead)
	case len(p.TargetGroups) > len(blues):
		p.Refuse("--shift moves the traffic that %s has, in %s, and %s would be in %s: for this release, %s",
			p.Blue.Name, describe.TargetGroups(blues), p.Plan.Green,
			describe.TargetGroups(p.State.Green.TargetGroups), canaryInstead)
	}
	unused := func(tg cloud.TargetGroup) bool { return !tg.InUse }
	refusedAlready := len(p.TargetGroups) < len(blues) || slices.ContainsFunc(p.TargetGroups, unused)
	return len(p.Refusals) == before && !refusedAlready
}

// pairUp gives a target group of blue's its partner, and adds that to p.TargetGroups.
func (p *planner) pairUp(ctx context.Context, blues cloud.TargetGroup) (state.Pair, error) {
	partner, err := p.findPartner(ctx, blues)
	switch {
	case err != nil:
		return state.Pair{}, err
	case partner.ARN == "":
		return state.PairWithCopy(blues), nil
	case slices.Contains(observe.ARNsOf(p.TargetGroups), partner.ARN):
		return state.Pair{}, orchestrator.Refuse("%s cannot alternate with %s, which %s is in or another pair has: "+
			"name a free one with --target-group-pair", blues.Name, partner.Name, p.Blue.Name)
	}
	p.checkPartner(blues, partner)
	p.TargetGroups = append(p.TargetGroups, partner)
	p.State.TargetGroups = append(p.State.TargetGroups, state.TargetGroupOf(partner))
	pair := state.Pair{Balancer: blues.Balancer, Blue: blues.ARN, Green: partner.ARN}
	return pair, p.Observed.ReadTargets(ctx, p.Cloud.Routing, partner.ARN)
}

// checkRulesCaughtUp keeps a release from taking the last one's weights, in a stale read, for the user's.
func (p *planner) checkRulesCaughtUp(seen []cloud.Route) error {
	s, last := p.State.Shift, p.Earlier.Shift
	isBehind := func(now cloud.Route) bool {
		moved := slices.ContainsFunc(last.Routes, func(rt state.Route) bool { return rt.ID == now.ID })
		namesDeletedCopy := slices.ContainsFunc(last.Pairs(), func(was *state.Pair) bool {
			madeAgain := slices.ContainsFunc(s.Copies(), func(pair *state.Pair) bool { return pair.Blue == was.Blue })
			return madeAgain && state.Forwards(now.Weights, was.Green)
		})
		return last.IsTestRule(now) || moved && (state.AnyWeight(now.Weights, s.Greens()) || namesDeletedCopy)
	}
	if p.JustShifted(p.Now) && slices.ContainsFunc(seen, isBehind) {
		return observe.ErrRulesBehind
	}
	return nil
}

// resolvePairs reads --target-group-pair. A target group that it leaves out keeps the partner that it has.
func (p *planner) resolvePairs(ctx context.Context) error {
	if len(p.Spec.TargetGroupPair) == 0 {
		return nil
	}
	named, err := p.ReadTargetGroups(ctx, p.Spec.TargetGroupPair, "--target-group-pair")
	if err != nil {
		return observe.RefusalOf(observe.ReasonsOf(err))
	}
	var given []string
	for _, tg := range named {
		given = append(given, tg.ARN)
	}
	own := observe.ARNsOf(p.TargetGroups)
	fits := len(given) == len(p.Spec.TargetGroupPair)
	for pair := range slices.Chunk(given, 2) {
		fits = fits && len(sets.Without(pair, own)) == 1
	}
	if !fits {
		return orchestrator.Refuse("each pair of --target-group-pair must name one target group that %s is in, "+
			"and one other. It is in %s", p.Blue.Name, describe.TargetGroups(own))
	}
	p.pair, p.named = given, named
	for pair := range slices.Chunk(p.StoredPair(), 2) {
		if sets.Overlap(pair, own) && !sets.Overlap(pair, given) {
			p.pair = append(p.pair, pair...)
		}
	}
	return nil
}

// findPartner returns no ARN if the second target group has yet to be made.
func (p *planner) findPartner(ctx context.Context, blues cloud.TargetGroup) (cloud.TargetGroup, error) {
	if i := slices.Index(p.named, blues); i >= 0 {
		return p.named[i^1], nil // the other of its two
	}
	if arn := observe.PartnerIn(p.StoredPair(), blues.ARN); arn != "" {
		if partner, err := p.Cloud.Routing.TargetGroup(ctx, arn); !errors.Is(err, cloud.ErrNotFound) {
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
	for _, pairs := range [][]string{p.Spec.TargetGroupPair, p.StoredPair()} {
		for pair := range slices.Chunk(pairs, 2) {
			if sets.Within(pair, names) {
				return true
			}
		}
	}
	return state.TargetGroupCopyName(names[2]) == names[3]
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
	for _, arn := range slices.Concat(s.Blues(), s.Greens()) {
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
				"%s has %d targets that are not of %s, and --shift would move their traffic too: take them out, or %s",
				describe.TargetGroup(arn),
				foreign,
				p.Spec.Service,
				canaryInstead,
			)
		}
	}
	return nil
}
