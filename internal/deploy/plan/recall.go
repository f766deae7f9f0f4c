package plan

import (
	"context"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/capacity"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

func (p *planner) fitToRecall(g *cloud.Group) bool {
	entry := p.KeptEntry(g)
	switch {
	case entry == nil || g.Max == 0 || entry.Runs == state.Version{}:
		return false
	case entry.Side.Balancer != "":
		return p.Observed.Healthy(g, entry.Side.TargetGroups) > 0 && len(g.TargetGroups) > 0
	default:
		return p.Observed.Healthy(g, nil) > 0
	}
}

// planRecall reads little, so that the first write comes soon.
func (p *planner) planRecall(
	ctx context.Context,
	kept *cloud.Group,
	release *orchestrator.Release,
	made *state.State,
) (*Outline, error) {
	var outline *Outline
	var err error
	var unread string
	orchestrator.Together(p.Clock,
		func() { outline, err = p.draftRecall(ctx, kept, release, made) },
		func() {
			if p.Blue != nil {
				unread = p.GlanceAtAlarms(ctx)
			}
		},
	)
	if err != nil {
		return nil, err
	}
	if p.warnOfBlindAlarms(nil); unread != "" {
		p.Warn("%s", unread)
	}
	outline.Draft.Plan, outline.Draft.Runs = p.Plan, keptRuns(kept, p.KeptEntry(kept))
	return outline, nil
}

func (p *planner) draftRecall(
	ctx context.Context,
	kept *cloud.Group,
	release *orchestrator.Release,
	made *state.State,
) (*Outline, error) {
	st, entry, live := &p.State, p.KeptEntry(kept), p.Blue
	st.Green, st.TargetGroups = p.SideOf(kept, p.Now), slices.Clone(entry.TargetGroups)
	st.Green.Balancer, st.Green.Asked, st.Green.Held = "", kept.Min, kept.Min
	if live == nil {
		// Someone has deleted it, so the sizes are those that its release gave it.
		st.Blue = &state.Side{
			Name:         made.Green.Name,
			TargetGroups: made.Green.TargetGroups,
			Seen:         true,
			Created:      true,
			Gone:         true,
			Grown:        p.Now.Add(-state.ConsistencyWindow),
		}
		p.chooseRecalledSizes(release, made,
			orchestrator.Capacity{Min: made.Final.Min, Desired: kept.Desired, Max: made.Final.Max})
	} else {
		st.Blue = p.SideOf(live, p.Now)
		st.Blue.Balancer, st.BlueHealthy, st.Guards = "", p.Observed.Healthy(live, st.Blue.TargetGroups), live.Guards
		p.chooseRecalledSizes(release, made, state.CapacityOf(live))
		schedule, err := p.Cloud.Fittings.Schedule(ctx, live.Name)
		if err != nil && !observe.IsRefusal(err) {
			return nil, err
		}
		if !slices.Contains(live.Suspended, capacity.ScheduledActions) {
			st.Schedule, st.ScheduleAt = schedule, p.Now
		}
	}
	if entry.Side.Balancer == "" {
		st.Green.TargetGroups = sets.Union(st.Green.TargetGroups, st.Blue.TargetGroups)
	} else if err := p.planRecallByWeights(ctx, entry.Side.Balancer, made.Shift); err != nil {
		return nil, err
	}
	if err := p.AddTargetGroupsOf(ctx, st, st.Sides()); err != nil {
		return nil, err
	}
	st.Shape, st.WasShape, st.Retags = made.WasShape, made.Shape, reversed(made.Retags)
	p.markReshaped()
	st.Was.Image = made.GreenImage // for the hooks
	st.Forget = []string{kept.Name}
	st.OldTemplates = p.Retained()
	if made.Copy != nil {
		st.OldTemplates = sets.Union(st.OldTemplates, []string{made.Copy.Ref.ID})
	}
	st.OldTemplates = sets.Without(st.OldTemplates, []string{kept.Template.ID})
	st.OldAlarms = made.GreenAlarms

	if kept.Template.Floats() {
		p.Warn("%s follows %s, so any instance that it launches gets what that names, which may not be %s",
			kept.Name, kept.Template.Version, entry.Runs.Label)
	}

	plan := &p.Plan
	plan.Blue, plan.Green, plan.GreenHandedOver, plan.Version = st.Blue.Name, kept.Name, st.Green.HandedOver, entry.Runs.Label
	p.planFirstBoot()
	return &Outline{
		State:   st,
		Spec:    p.Spec,
		Recalls: true,
		Draft:   orchestrator.Draft{Number: p.NextNumber(), Plan: *plan, Live: p.Record.Live, Resolved: p.Spec},
	}, nil
}

// chooseRecalledSizes starts from the live group's sizes, which may still be those that its release held it at.
func (p *planner) chooseRecalledSizes(release *orchestrator.Release, made *state.State, live orchestrator.Capacity) {
	st, own := &p.State, live
	stillHeld := live.Min == made.Green.Asked && (p.JustEnded(p.Now) || p.Record.Release.Unfinished())
	if stillHeld {
		own.Min, own.Max = made.Final.Min, made.Final.Max
	}
	st.BlueMin = live.Min
	p.restoreSizes(release, made, own)
	p.startFromSizes(live)
	p.applyCapacity()
	if stillHeld {
		st.BlueMin, st.PastSizes = own.Min, append(st.PastSizes, live.Min, live.Max)
		if p.Spec.Capacity == nil {
			st.Final.Min, st.Final.Max = own.Min, own.Max
		}
	}
}

// pairsBack turns the pairs of a release round. It is empty unless they hold all the target groups of both sides.
func pairsBack(st *state.State, balancer string, made *state.Shift) (pairs []state.Pair) {
	live, kept := st.Blue.TargetGroups, st.Green.TargetGroups
	if len(live) == 1 && len(kept) == 1 && !made.Several() {
		return []state.Pair{{Balancer: balancer, Blue: live[0], Green: kept[0]}}
	}
	same := func(a, b []string) bool { return slices.Equal(sets.Union(a), sets.Union(b)) }
	if made == nil || !same(live, made.Greens()) || !same(kept, made.Blues()) {
		return nil
	}
	for _, pair := range made.Pairs() {
		pairs = append(pairs, state.Pair{Balancer: pair.Balancer, Blue: pair.Green, Green: pair.Blue})
	}
	return pairs
}

func (p *planner) planRecallByWeights(ctx context.Context, balancer string, made *state.Shift) error {
	st := &p.State
	pairs := pairsBack(st, balancer, made)
	if len(pairs) == 0 {
		return orchestrator.Refuse(
			"%s or %s has been given other target groups since the release, so weights cannot move all the traffic: deploy the earlier version instead",
			st.Blue.Name,
			st.Green.Name,
		)
	}
	s := state.ShiftOf(pairs...)
	s.At, p.Plan.SeveralPairs = p.Record.Release.Ended, s.Several()
	if p.Earlier.Shift != nil {
		for _, share := range append(p.Earlier.Shift.Past, 0) {
			s.Past = append(s.Past, 100-share)
		}
	}
	seen, err := observe.ReadRules(ctx, p.Cloud, s.Balancers())
	for _, now := range seen {
		if p.Earlier.Shift != nil && p.Earlier.Shift.IsTestRule(now) {
			s.Others = append(s.Others, now.ID) // a stale read
		} else if s.NamedIn(now.Weights) {
			s.Routes = append(s.Routes, state.Route{Rule: now.Rule, Weights: s.Folded(now.Weights), Sticky: now.Sticky})
		}
	}
	st.Shift = s
	return err
}
