package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
)

// planRestore is a destroy's shift, in which each pair's Green is to give way to its Blue. It is nil if there is none.
func planRestore(
	ctx context.Context,
	account observe.Account,
	svc *observe.ServiceResources,
	st *state.State,
) (*state.Shift, error) {
	found, err := findPairs(ctx, account, svc, st)
	if err != nil {
		return nil, err
	}
	var pairs []state.Pair
	for _, pair := range found {
		if pair.Balancer != "" {
			_, err := account.Cloud.Routing.TargetGroup(ctx, pair.Blue)
			if errors.Is(err, cloud.ErrNotFound) {
				continue // with nothing to give the weights back to, the rules still need the other
			} else if err != nil {
				return nil, err
			}
		}
		pairs = append(pairs, pair)
	}
	if len(pairs) == 0 {
		return nil, nil
	}
	s, earlier := state.ShiftOf(pairs...), svc.Earlier.Shift
	routes, err := observe.ReadRules(ctx, account.Cloud, s.Balancers())
	for _, seen := range routes {
		if earlier != nil && earlier.IsTestRule(seen) {
			s.TestRules = append(s.TestRules, seen.ID)
		} else if weights, changes := restored(s, seen, svc.StoredPair()); changes {
			s.Routes = append(s.Routes, state.Route{Rule: seen.Rule, Weights: weights})
		}
	}
	return s, err
}

// restored is a rule's weights once the user's own target groups have them back.
func restored(s *state.Shift, seen cloud.Route, stored []string) (weights []cloud.Weight, changes bool) {
	weights = seen.Weights
	for _, pair := range s.Pairs() {
		stickyPair := slices.Contains(stored, pair.Green) && seen.Sticky > 0
		switch {
		case !state.Forwards(seen.Weights, pair.Green):
		case pair.Make != "":
			weights, changes = state.WithoutTargetGroup(pair.Folded(weights), pair.Green), true
		case state.Forwards(seen.Weights, pair.Blue) || stickyPair:
			weights, changes = pair.Folded(weights), true
		}
	}
	return weights, changes
}

// findPairs finds the user's own pairs, those that an unfinished release has put in the rules, and cutover's copies.
func findPairs(
	ctx context.Context,
	account observe.Account,
	svc *observe.ServiceResources,
	st *state.State,
) (pairs []state.Pair, _ error) {
	overlapping := func(a state.Pair) func(state.Pair) bool {
		return func(b state.Pair) bool { return a.Has(b.Blue) || a.Has(b.Green) }
	}
	for own := range slices.Chunk(svc.StoredPair(), 2) {
		second, err := account.Cloud.Routing.TargetGroup(ctx, own[len(own)-1])
		if err == nil && second.InUse {
			pairs = append(pairs, state.Pair{Balancer: second.Balancer, Blue: own[0], Green: second.ARN})
		} else if err != nil && !observe.IsRefusal(err) {
			return nil, err
		}
	}
	var arns []string
	for _, tg := range st.TargetGroups {
		arns = append(arns, tg.ARN)
	}
	if earlier := svc.Earlier.Shift; earlier != nil {
		arns = sets.Union(arns, earlier.Blues())
		for _, moved := range earlier.Pairs() {
			pair := state.Pair{Balancer: moved.Balancer, Blue: moved.Blue, Green: moved.Green}
			if svc.Record.Release.Unfinished() && earlier.Joined && !slices.ContainsFunc(pairs, overlapping(pair)) {
				pairs = append(pairs, pair)
			}
		}
	}
	for _, arn := range slices.DeleteFunc(arns, state.IsClassic) {
		made, original, err := account.OwnCopy(ctx, svc.Record.Service, arn)
		if err != nil && !observe.IsRefusal(err) {
			return nil, err
		}
		if err == nil && made.ARN != "" {
			pair := state.Pair{Balancer: made.Balancer, Blue: original, Green: made.ARN, Make: made.Name}
			pair.MakeTried = svc.Record.Lease.Expires.Add(-state.ConsistencyWindow)
			pairs = append(slices.DeleteFunc(pairs, overlapping(pair)), pair)
		}
	}
	return pairs, nil
}
