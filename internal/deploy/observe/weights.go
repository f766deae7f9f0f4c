package observe

import (
	"context"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
)

// ReadWeights finds out which of a service's groups the weights favour, when
// they are in different target groups.
func (account Account) ReadWeights(ctx context.Context, svc *ServiceResources) error {
	// Each place is all the target groups of a group.
	var places [][]string
	add := func(g *cloud.Group) {
		arns := sets.Union(g.TargetGroups)
		weighable := len(arns) > 0 && !slices.ContainsFunc(arns, state.IsClassic)
		if weighable && !slices.ContainsFunc(places, func(place []string) bool { return sets.Overlap(place, arns) }) {
			places = append(places, arns)
		}
	}
	for _, g := range svc.Owned {
		add(g)
	}
	if svc.Offered != nil && len(places) == 1 {
		add(svc.Offered)
	}
	if len(places) != 2 || svc.Observed.Weights != nil {
		return nil
	}
	slices.SortFunc(places, slices.Compare)
	for _, arn := range places[0] {
		if err := account.readWeightsOf(ctx, svc, arn, places[1]); err != nil && !IsRefusal(err) {
			return err
		}
	}
	return nil
}

// readWeightsOf notes how the rules divide requests between a target group and each of others that shares one with it.
func (account Account) readWeightsOf(ctx context.Context, svc *ServiceResources, arn string, others []string) error {
	tg, err := account.Cloud.Routing.TargetGroup(ctx, arn)
	if err != nil || !tg.InUse || tg.Network {
		return err
	}
	seen, err := account.Cloud.Listeners.Routes(ctx, tg.Balancer)
	for _, other := range others {
		first, second := 0, 0
		for _, now := range seen {
			if state.Forwards(now.Weights, arn) && state.Forwards(now.Weights, other) {
				first, second = first+state.WeightOf(now.Weights, arn), second+state.WeightOf(now.Weights, other)
			}
		}
		if first+second == 0 {
			continue
		}
		if svc.Observed.Weights == nil {
			svc.Observed.Weights, svc.Balancers = map[string]int{}, map[string]string{}
		}
		share := (100*first + first + second - 1) / (first + second) // never 0 for a weight that is not
		svc.Observed.Weights[arn], svc.Observed.Weights[other] = share, max(100-share, min(second, 1))
		svc.Balancers[arn], svc.Balancers[other] = tg.Balancer, tg.Balancer
	}
	return err
}

// Unweighted reports whether the group is known to get no request, healthy or not.
func (obs *Observation) Unweighted(g *cloud.Group) bool {
	mayGetRequests := func(arn string) bool {
		share, known := obs.Weights[arn]
		return !known || share > 0
	}
	return len(g.TargetGroups) > 0 && !slices.ContainsFunc(g.TargetGroups, mayGetRequests)
}

// PlacesOf is for a group that is Unweighted.
func (svc *ServiceResources) PlacesOf(g *cloud.Group) (places []state.Place) {
	for _, arn := range g.TargetGroups {
		places = append(places, state.Place{Balancer: svc.Balancers[arn], TargetGroup: arn})
	}
	return places
}
